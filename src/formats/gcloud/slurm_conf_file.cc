#include <fmt/core.h>

#include <algorithm>

#include "formats/gcloud/draft.h"
#include "formats/gcloud/shorthand.h"
#include "formats/gcloud/slurm_config.h"
#include "formats/tree_builder.h"
#include "spec/checker.h"

namespace hostler::gcloud {
namespace {

constexpr const char* kFlag = "--slurm-conf-file";
constexpr size_t kNone = std::string::npos;

struct Setting {
  std::string key;
  std::string value;
};

// Separated by blanks, but for those in double quotes or beside an equals sign.
std::vector<Setting> settings_of(std::string_view line) {
  std::vector<Setting> settings;
  for (line = trim(line); !line.empty(); line = trim(line)) {
    const size_t equals = line.find('=');
    const std::string key(trim(line.substr(0, equals)));
    if (equals == kNone || key.empty()) throw Error(ErrorKind::kInvalid, quote(line) + " is not KEY=VALUE");
    line = trim(line.substr(equals + 1));
    const bool quoted = line.starts_with('"');
    const size_t end = quoted ? line.find('"', 1) : std::min(line.find_first_of(" \t"), line.size());
    if (end == kNone)
      throw Error(ErrorKind::kInvalid, fmt::format("the value of {} lacks a closing quote", quote(key)));
    settings.push_back({key, std::string(quoted ? line.substr(1, end - 1) : line.substr(0, end))});
    line.remove_prefix(quoted ? end + 1 : end);
  }
  return settings;
}

// Whether the text is `0-3,7` or its like, and holds the number.
bool ranges_hold(std::string_view ranges, int64_t number) {
  return std::ranges::any_of(split(ranges, ','), [&](const std::string& range) {
    const Strings ends = split(range, '-');
    return parse_int(ends.front()).value_or(INT64_MAX) <= number && number <= parse_int(ends.back()).value_or(-1);
  });
}

// The name is the node set's id, a pattern such as ns[1-2] that gives it, or its nodes' as ID-[0-9] or
// CLUSTER-ID-[0-9].
bool names_node_set(const std::string& name, const std::string& cluster, const std::string& id) {
  const size_t bracket = name.find('[');
  if (bracket == kNone || !name.ends_with(']')) return name == id;
  const std::string stem = name.substr(0, bracket);
  if (stem == id + "-" || stem == fmt::format("{}-{}-", cluster, id)) return true;
  const auto number = id.starts_with(stem) ? parse_int(id.substr(stem.size())) : std::nullopt;
  return number && ranges_hold(name.substr(bracket + 1, name.size() - bracket - 2), *number);
}

class ConfReader {
 public:
  ConfReader(const std::string& path, model::Cluster& spec, SourceMap& sources)
      : path_(path), name_(spec.name()), slurm_(*spec.mutable_orchestrator()->mutable_slurm()), sources_(sources) {}

  void read_line(std::string_view line, int number) {
    where_ = fmt::format("{}:{}", path_, number);
    std::vector<Setting> settings = labelled(where_, [&] { return settings_of(line); });
    if (settings.empty()) return;
    const std::string kind = lower(settings.front().key);
    if (kind != "nodename" && kind != "partitionname") return put(settings, kSlurmPath, *slurm_.mutable_config());
    const std::string name = settings.front().value;
    settings.erase(settings.begin());
    if (kind == "partitionname") return read_partition(name, settings);
    for (const std::string& one : labelled(where_, [&] { return as_texts(text_node(name)); }))
      read_nodes(one, settings);
  }

 private:
  void read_nodes(const std::string& name, const std::vector<Setting>& settings) {
    bool found = false;
    for (int i = 0; i < slurm_.node_sets_size(); ++i) {
      if (lower(name) != "default" && !names_node_set(name, name_, slurm_.node_sets(i).id())) continue;
      put(settings, element("orchestrator.slurm.nodeSets", i), *slurm_.mutable_node_sets(i)->mutable_config());
      found = true;
    }
    if (!found) refuse(where_, fmt::format("NodeName {} is not the id of a node set of the cluster", quote(name)));
  }

  void read_partition(const std::string& name, const std::vector<Setting>& settings) {
    bool found = false;
    for (int i = 0; i < slurm_.partitions_size(); ++i) {
      if (lower(name) != "default" && name != slurm_.partitions(i).id()) continue;
      put(settings, element("orchestrator.slurm.partitions", i), *slurm_.mutable_partitions(i)->mutable_config());
      found = true;
    }
    if (!found)
      refuse(where_, fmt::format("PartitionName {} is not the id of a partition of the cluster", quote(name)));
  }

  void put(const std::vector<Setting>& settings, const std::string& owner, ConfigMap& config) {
    for (const auto& [key, value] : settings) {
      config[key] = value;
      sources_.record({element(owner + ".config", key), fmt::format("{}: {}", where_, key)});
    }
  }

  const std::string& path_;
  const std::string& name_;
  model::SlurmOrchestrator& slurm_;
  SourceMap& sources_;
  std::string where_;
};

}  // namespace

void replace_config_from_file(const std::string& path, model::Cluster& spec, SourceMap& sources) {
  const std::string text = path.empty() ? "" : labelled(kFlag, [&] { return read_named_file(path); });
  move_partition_rules_to_config(spec);
  model::SlurmOrchestrator& slurm = *spec.mutable_orchestrator()->mutable_slurm();
  slurm.clear_config();
  for (model::SlurmNodeSet& node_set : *slurm.mutable_node_sets()) node_set.clear_config();
  for (model::SlurmPartition& partition : *slurm.mutable_partitions()) partition.clear_config();

  ConfReader reader(path, spec, sources);
  const Strings lines = split(with_unix_line_ends(text) + "\n", '\n');
  std::string whole;
  size_t first = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (whole.empty()) first = i;
    whole += trim(std::string_view(lines[i]).substr(0, lines[i].find('#')));
    if (whole.ends_with('\\')) {
      whole.back() = ' ';
    } else {
      reader.read_line(std::exchange(whole, {}), static_cast<int>(first + 1));
    }
  }
  move_partition_rules_to_fields(spec);
}

}  // namespace hostler::gcloud
