#include "formats/cluster_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/user.h"
#include "formats/binder.h"
#include "formats/blueprint/account.h"
#include "formats/blueprint/reader.h"
#include "formats/deployment_manager/reader.h"
#include "formats/readers.h"
#include "formats/scalars.h"
#include "spec/notes.h"
#include "spec/validate.h"

namespace hostler {
namespace {

std::string read_text(const fs::path& path) {
  // One byte more than the limit shows that it was passed.
  constexpr size_t kEnough = kLargestDocument + 1;
  if (path == "-") return read_all(STDIN_FILENO, kEnough);
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    throw Error(ErrorKind::kInvalid, path.string() + ": this is a folder; name a YAML or JSON file");
  }
  try {
    return read_file(path, kEnough);
  } catch (const Error& error) {
    throw Error(ErrorKind::kInvalid, error.what());
  }
}

bool has_key_like(const Node& root, const std::string& name) {
  return std::ranges::any_of(root.entries,
                             [&](const Entry& entry) { return closest(fold(entry.key), {name}).has_value(); });
}

model::Cluster read_any_form(const Node& root, SourceMap& sources) {
  if (find_entry(root, "orchestrator") != nullptr) return read_google_form(root, sources);
  if (find_entry(root, "nodeSets") != nullptr) return read_short_form(root, sources);
  // The reader reports the misspelling, along with whatever else is wrong.
  if (has_key_like(root, "orchestrator")) return read_google_form(root, sources);
  if (has_key_like(root, "nodeSets")) return read_short_form(root, sources);

  std::string message =
      "this is not a cluster file: it needs a top-level key \"nodeSets\" (the short form), \"orchestrator\" "
      "(Google's form), \"blueprint_name\" (a blueprint) or \"resources\" (a Deployment Manager file)";
  if (root.kind != Node::Kind::kMapping) message += ", and it is just " + describe(root);
  if (find_entry(root, "vars") != nullptr) message += "; a deployment file goes after -d, and then its blueprint";
  sources.fail({.line = root.line}, message);
  sources.throw_if_faulty();
  return {};
}

void refuse_flags(const Strings& flags, const std::string& label, const std::string& formats) {
  if (flags.empty()) return;
  throw Error(ErrorKind::kInvalid,
              fmt::format("{}: this is not {}, so it takes no {}", label, formats, join(flags, " or ")));
}

ClusterFile read_any_format(const Node& root, const fs::path& folder, const std::string& label,
                            const Overrides& overrides, SourceMap& sources) {
  const bool is_form = find_entry(root, "orchestrator") != nullptr || find_entry(root, "nodeSets") != nullptr;
  if (!is_form && (has_key_like(root, "blueprintname") || has_key_like(root, "deploymentgroups"))) {
    const std::string& other = overrides.blueprint.deployment_file;
    const NodePtr deployment = other.empty() ? nullptr : parse_document(read_text(other), other);
    return blueprint::read_blueprint({root, label, folder, deployment}, overrides, sources);
  }
  const bool is_old = !is_form && (find_entry(root, "resources") != nullptr || find_entry(root, "imports") != nullptr);
  if (is_old) {
    refuse_flags(overrides.blueprint.given(), label, "a blueprint");
    return read_deployment_manager_file(root, label, overrides, sources);
  }
  ClusterFile file{read_any_form(root, sources)};
  refuse_flags(overrides.blueprint.given(), label, "a blueprint");
  if (overrides.ignore_unsupported)
    refuse_flags({"--ignore-unsupported"}, label, "a blueprint or a Deployment Manager file");
  return file;
}

// "projects/P/locations/R/clusters/ID", as a server returns it.
void split_full_name(model::Cluster& spec, bool project_is_overridden, SourceMap& sources) {
  constexpr size_t kLongestFullName = 1024;
  if (spec.name().size() > kLongestFullName) return;
  const Strings parts = split(spec.name(), '/');
  if (parts.size() != 6 || parts[0] != "projects" || parts[2] != "locations" || parts[4] != "clusters") return;
  spec.set_name(parts[5]);
  if (spec.project().empty()) {
    spec.set_project(parts[1]);
    sources.record({"project", sources.find("name")->field, sources.find("name")->line});
  } else if (spec.project() != parts[1] && !project_is_overridden) {
    sources.report({"project", fmt::format("differs from the project in the cluster's name, {}", quote(parts[1]))});
  }
}

void apply_overrides(const Overrides& overrides, model::Cluster& spec, SourceMap& sources) {
  const auto apply = [&](const std::string& field, const std::string& value, std::string* target) {
    if (value.empty()) return;
    *target = value;
    sources.record({field, "--" + field});
  };
  // The file's full name still gives the project when a flag renames the cluster.
  split_full_name(spec, !overrides.project.empty(), sources);
  apply("name", overrides.name, spec.mutable_name());
  apply("provider", overrides.provider, spec.mutable_provider());
  apply("project", overrides.project, spec.mutable_project());
  apply("zone", overrides.zone, spec.mutable_zone());
}

fs::path expand_home(const std::string& path) {
  if (path != "~" && !path.starts_with("~/")) return path;
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') throw Error(ErrorKind::kInvalid, "starts with ~, but HOME is not set");
  return home + path.substr(1);
}

std::string host_folder(const std::string& given, const fs::path& base) {
  const fs::path path = base / expand_home(given);
  std::error_code failure;
  const fs::path canonical = fs::canonical(path, failure);
  if (failure)
    throw Error(ErrorKind::kInvalid, fmt::format("cannot use {}: {}", quote(path.string()), failure.message()));
  if (!fs::is_directory(canonical, failure))
    throw Error(ErrorKind::kInvalid, quote(path.string()) + " is not a folder");
  return canonical.string();
}

// The director has another working directory, so it gets only absolute paths.
void locate_host_folders(model::Cluster& spec, const fs::path& base, SourceMap& sources) {
  const auto locate = [&](const std::string& path, std::string* folder) {
    try {
      if (!folder->empty()) *folder = host_folder(*folder, base);
    } catch (const Error& error) {
      sources.report({path, error.what()});
      sources.give_up_on(path);
    }
  };
  for (int i = 0; i < spec.local().mounts_size(); ++i)
    locate(fmt::format("local.mounts[{}].hostPath", i), spec.mutable_local()->mutable_mounts(i)->mutable_host_path());
  // A team's server may have an image that this machine has not.
  const fs::path image = spec.local().image();
  if (!image.empty() && !(image.is_absolute() && environment("HOSTLER_URL")))
    locate("local.image", spec.mutable_local()->mutable_image());
}

void require_absolute_host_folders(const model::Cluster& spec, SourceMap& sources) {
  const auto require = [&](const std::string& path, const std::string& folder) {
    if (folder.empty() || folder.starts_with('/')) return;
    sources.report({path, "must be an absolute path here, since the text has no folder of its own"});
    sources.give_up_on(path);
  };
  for (int i = 0; i < spec.local().mounts_size(); ++i)
    require(fmt::format("local.mounts[{}].hostPath", i), spec.local().mounts(i).host_path());
  require("local.image", spec.local().image());
}

// Without a path, nothing of this machine is looked at.
void read_into(ClusterFile& file, std::string_view text, const std::string& label, const std::optional<fs::path>& path,
               const Overrides& overrides) {
  const NodePtr root = parse_document(text, label);
  SourceMap sources(label);
  sources.record({.line = root->line});

  file = read_any_format(*root, path ? fs::absolute(*path).parent_path() : fs::path(), label, overrides, sources);
  if (const Strings dropped = drop_output_only(file.spec); !dropped.empty()) {
    file.notes.push_back("these fields are output only, and are ignored: " + join(dropped, ", "));
  }
  apply_overrides(overrides, file.spec, sources);
  if (path) {
    locate_host_folders(file.spec, path->parent_path(), sources);
  } else {
    require_absolute_host_folders(file.spec, sources);
  }
  for (const Fault& fault : validate(file.spec)) sources.report(fault);
  sources.throw_if_faulty();
}

}  // namespace

Strings merge_notes(const Strings& of_file, Strings of_resolution) {
  if (std::ranges::any_of(of_file, blueprint::Account::is_summary)) {
    std::erase_if(of_resolution, [](const std::string& note) { return note.starts_with(kCloudSettingsNote); });
  }
  of_resolution.insert(of_resolution.begin(), of_file.begin(), of_file.end());
  return of_resolution;
}

ClusterFile read_cluster_file(const fs::path& path, const Overrides& overrides) {
  ClusterFile file;
  read_into(file, read_text(path), path == "-" ? "<stdin>" : path.string(), path, overrides);
  return file;
}

void read_cluster_text(std::string_view text, const Overrides& overrides, ClusterFile& file) {
  read_into(file, text, "text", std::nullopt, overrides);
}

}  // namespace hostler
