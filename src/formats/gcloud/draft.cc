#include "formats/gcloud/draft.h"

#include <algorithm>
#include <set>

#include "formats/gcloud/shorthand.h"
#include "formats/google/request.h"
#include "formats/tree_builder.h"

namespace hostler::gcloud {

Draft::Draft(const GivenFlags& given, std::string project_id, model::Cluster start)
    : flags(given), project(std::move(project_id)), spec(std::move(start)) {
  sources.record({});
  for (const auto& [flag, values] : flags.values) {
    if (flag.ends_with("managed-instance-groups")) refuse(flag, "hostler runs only Slurm clusters; use node sets");
    for (const std::string& value : values) {
      if (clean_prefix(value) < value.size()) refuse(flag, "is not UTF-8 text");
    }
  }
}

std::string Draft::in_project(const std::string& name) const {
  return name.empty() || name.starts_with("projects/") ? name : "projects/" + project + "/" + name;
}

std::vector<FlagItem> Draft::items(const std::string& flag) const {
  std::vector<FlagItem> found;
  for (const std::string& value : flags.all(flag)) {
    for (const NodePtr& item : labelled(flag, [&] { return as_mappings(text_node(value)); }))
      found.emplace_back(item, flag);
  }
  return found;
}

Strings Draft::list(const std::string& flag) const {
  Strings entries;
  std::set<std::string> seen;
  for (const std::string& value : flags.all(flag)) {
    for (const std::string& entry : labelled(flag, [&] { return split_list(value); })) {
      if (seen.emplace(trim(entry)).second) entries.emplace_back(trim(entry));
    }
  }
  return entries;
}

void Draft::refuse_flags_but(const Strings& allowed) const {
  const auto check = [&](const std::string& flag) {
    if (!flags.has(flag) || std::ranges::find(allowed, flag) != allowed.end()) return;
    refuse(flag, "cannot be given together with --config; put the setting there");
  };
  for (const auto& entry : flags.values) check(entry.first);
  for (const auto& entry : flags.switches) check(entry.first);
}

model::Cluster Draft::read_config() const {
  const std::string given(trim(flags.text("--config")));
  if (given.starts_with('{')) return read_google_body(given, "--config").spec;
  if (given.empty()) refuse("--config", "is empty; give JSON, or a file's name");
  return read_google_body(labelled("--config", [&] { return read_named_file(given); }), given).spec;
}

void Draft::report(const Faults& faults) {
  for (const Fault& fault : faults) sources.report(fault);
}

}  // namespace hostler::gcloud
