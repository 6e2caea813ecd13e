#include "formats/google/typed_config.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "formats/binder.h"
#include "formats/scalars.h"
#include "spec/checker.h"

namespace hostler {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kAdditional = "additionalSettings";

enum class Kind { kText, kNumber, kNumbers, kChoice, kChoices, kParameters };

// For a parameter, a Slurm name that ends in "=" takes a value.
struct Word {
  std::string google;
  std::string slurm;
};

struct Row {
  std::string google;
  Kind kind = Kind::kText;
  // In the order of their wire numbers, from 1.
  std::vector<Word> words;
  // Empty where only the letter case differs.
  std::string renamed;

  const std::string& slurm() const { return renamed.empty() ? google : renamed; }
};

// Each is GOOGLE:SLURM, or one word for both.
std::vector<Word> words(std::string_view pairs) {
  std::vector<Word> list;
  for (const std::string& pair : split(pairs, ' ')) {
    const Strings halves = split(pair, ':');
    list.push_back({halves.front(), halves.back()});
  }
  return list;
}

// From Slurm's names, of which Google's are the camel case.
std::vector<Word> parameters(std::string_view names) {
  std::vector<Word> list;
  for (const std::string& name : split(names, ' ')) {
    std::string camel;
    for (std::string part : split(replace_all(name, "=", ""), '_')) {
      if (!camel.empty()) part.front() = absl::ascii_toupper(part.front());
      camel += part;
    }
    list.push_back({camel, name});
  }
  return list;
}

std::vector<Row> plain_rows(std::string_view names, Kind kind, std::vector<Row> rows = {}) {
  for (const std::string& name : split(names, ' ')) rows.push_back({name, kind});
  return rows;
}

std::vector<Row> cluster_rows() {
  std::vector<Row> rows{
      {"accountingStorageEnforceFlags", Kind::kChoices,
       words("ALL:all ASSOCIATIONS:associations LIMITS:limits NOJOBS:nojobs NOSTEPS:nosteps QOS:qos SAFE:safe "
             "WCKEYS:wckeys"),
       "accountingStorageEnforce"},
      {"preemptMode", Kind::kChoices, words("OFF CANCEL GANG REQUEUE SUSPEND PRIORITY WITHIN")},
      {"preemptType", Kind::kChoice,
       words("PREEMPT_NONE:preempt/none PREEMPT_PARTITION_PRIO:preempt/partition_prio PREEMPT_QOS:preempt/qos")},
      {"priorityType", Kind::kChoice, words("PRIORITY_BASIC:priority/basic PRIORITY_MULTIFACTOR:priority/multifactor")},
      {"prologFlags", Kind::kChoices,
       words("ALLOC:Alloc CONTAIN:Contain DEFER_BATCH:DeferBatch NO_HOLD:NoHold "
             "FORCE_REQUEUE_ON_FAIL:ForceRequeueOnFail RUN_IN_JOB:RunInJob SERIAL:Serial X11")},
      {"requeueExitCodes", Kind::kNumbers, {}, "requeueExit"},
      {"requeueHoldExitCodes", Kind::kNumbers, {}, "requeueExitHold"},
      {"preemptParameters", Kind::kParameters,
       parameters("min_exempt_priority= reclaim_licenses reorder_count= send_user_signal strict_order "
                  "suspend_grace_time= youngest_first")},
      {"schedulerParameters", Kind::kParameters,
       parameters("bf_busy_nodes bf_continue bf_interval= bf_max_job_part= bf_max_job_test= bf_max_job_user= "
                  "bf_min_age_reserve= bf_resolution= bf_window= default_queue_depth= nohold_on_prolog_fail")}};
  rows = plain_rows(
      "healthCheckInterval priorityWeightAge priorityWeightAssoc priorityWeightFairshare priorityWeightJobSize "
      "priorityWeightPartition priorityWeightQos",
      Kind::kNumber, std::move(rows));
  return plain_rows(
      "accountingStorageTres defMemPerCpu enforcePartLimits fairShareDampeningFactor firstJobId healthCheckNodeState "
      "healthCheckProgram jobRequeue overTimeLimit preemptExemptTime priorityCalcPeriod priorityDecayHalfLife "
      "priorityFavorSmall priorityFlags priorityMaxAge priorityUsageResetPeriod priorityWeightTres "
      "prologEpilogTimeout selectTypeParameters",
      Kind::kText, std::move(rows));
}

const std::vector<Row>& rows_of(ConfigLevel level) {
  static const std::array<std::vector<Row>, 3> tables{
      cluster_rows(),
      plain_rows("allowAccounts allowQos defMemPerCpu defaultTime denyAccounts denyQos exclusiveUser graceTime "
                 "maxNodes maxTime overSubscribe overTimeLimit preemptMode priorityJobFactor priorityTier qos "
                 "tresBillingWeights",
                 Kind::kText),
      plain_rows("coreSpecCount cpuSpecList features memSpecLimit weight", Kind::kText)};
  return tables.at(static_cast<size_t>(level));
}

template <typename List, typename Name>
const typename List::value_type* find_folded(const List& list, std::string_view name, Name name_of) {
  const auto found =
      std::ranges::find(list, fold(name), [&](const auto& item) { return fold(std::invoke(name_of, item)); });
  return found == list.end() ? nullptr : &*found;
}

[[noreturn]] void refuse_word(const Row& row, const Node& given) {
  Strings names;
  for (const Word& word : row.words) names.push_back(word.google);
  throw Error(ErrorKind::kInvalid, fmt::format("{} is not one of {}", describe(given), join(names, ", ")));
}

const Word* find_choice(const Row& row, const std::string& text) {
  const auto number = parse_int(trim(text));
  if (number && *number >= 1 && *number <= std::ssize(row.words)) return &row.words[*number - 1];
  return find_folded(row.words, text, &Word::google);
}

std::string list_text(const Row& row, const Node& list) {
  Strings items;
  for (const NodePtr& item : list.items) {
    const Word* word = find_choice(row, item->text);
    if (row.kind == Kind::kChoices && word == nullptr) refuse_word(row, *item);
    if (row.kind == Kind::kNumbers && !parse_int(trim(item->text)))
      throw Error(ErrorKind::kInvalid, describe(*item) + " is not a whole number");
    items.emplace_back(word != nullptr ? word->slurm : trim(item->text));
  }
  return join(items, ",");
}

std::string parameters_text(const Row& row, const Node& mapping) {
  Strings items;
  for (const Entry& entry : mapping.entries) {
    const Word* word = find_folded(row.words, entry.key, &Word::google);
    if (word == nullptr) refuse_word(row, {.kind = Node::Kind::kScalar, .text = entry.key});
    if (entry.value->kind == Node::Kind::kNull) continue;
    const std::string value(trim(entry.value->text));
    if (entry.value->kind != Node::Kind::kScalar || value.find(',') != std::string::npos)
      throw Error(ErrorKind::kInvalid, fmt::format("{} must be a single value", word->google));
    if (word->slurm.ends_with('=') ? !value.empty() : parse_bool(value))
      items.push_back(word->slurm + (word->slurm.ends_with('=') ? value : ""));
  }
  return join(items, ",");
}

// Nothing for a value that is not in the typed form.
std::optional<std::string> untyped_value(const Row& row, const Node& value) {
  if (value.kind == Node::Kind::kList && (row.kind == Kind::kChoices || row.kind == Kind::kNumbers))
    return list_text(row, value);
  if (value.kind == Node::Kind::kMapping && row.kind == Kind::kParameters) return parameters_text(row, value);
  if (value.kind != Node::Kind::kScalar || row.kind != Kind::kChoice) return std::nullopt;
  if (value.text == "0" || value.text.ends_with("_UNSPECIFIED")) return "";
  const Word* word = find_choice(row, value.text);
  return word != nullptr ? std::optional(word->slurm) : std::nullopt;
}

std::optional<Json> typed_parameters(const Row& row, const std::string& value) {
  Json object = Json::object();
  for (const std::string& item : split_nonempty(value, ',')) {
    const size_t equals = item.find('=');
    const bool has_value = equals != std::string::npos;
    const Word* word = find_folded(row.words, has_value ? item.substr(0, equals + 1) : item, &Word::slurm);
    if (word == nullptr) return std::nullopt;
    object[word->google] = has_value ? Json(item.substr(equals + 1)) : Json(true);
  }
  return object;
}

// Nothing for a value that the typed form cannot hold.
std::optional<Json> typed_value(const Row& row, const std::string& value) {
  if (row.kind == Kind::kText) return Json(value);
  if (row.kind == Kind::kParameters) return typed_parameters(row, value);
  Json items = Json::array();
  for (const std::string& item : split(value, ',')) {
    const Word* word = find_folded(row.words, item, &Word::slurm);
    if (row.words.empty() ? !parse_int(item) : word == nullptr) return std::nullopt;
    items.push_back(word != nullptr ? word->google : item);
  }
  if (row.kind == Kind::kChoices || row.kind == Kind::kNumbers) return items;
  return items.size() == 1 ? std::optional(items.front()) : std::nullopt;
}

// Removes the key, in any letter case.
std::optional<std::string> take_setting(ConfigMap& config, std::string_view key) {
  for (const std::string& given : keys_of(config)) {
    if (lower(given) != lower(key)) continue;
    std::string value = config.at(given);
    config.erase(given);
    return value;
  }
  return std::nullopt;
}

void for_each_partition(model::Cluster& spec, const std::function<void(model::SlurmPartition&)>& change) {
  for (int i = 0; i < spec.orchestrator().slurm().partitions_size(); ++i)
    change(*spec.mutable_orchestrator()->mutable_slurm()->mutable_partitions(i));
}

}  // namespace

std::optional<ConfigLevel> config_level(const google::protobuf::FieldDescriptor& field) {
  if (field.name() != "config") return std::nullopt;
  if (field.containing_type() == model::SlurmOrchestrator::descriptor()) return ConfigLevel::kCluster;
  if (field.containing_type() == model::SlurmPartition::descriptor()) return ConfigLevel::kPartition;
  if (field.containing_type() == model::SlurmNodeSet::descriptor()) return ConfigLevel::kNodeSet;
  return std::nullopt;
}

NodePtr untyped_config(const NodePtr& config, ConfigLevel level, const Place& place, SourceMap& sources) {
  if (config->kind != Node::Kind::kMapping) return config;
  Node result{.kind = Node::Kind::kMapping, .line = config->line};
  for (Entry entry : config->entries) {
    if (level == ConfigLevel::kCluster && fold(entry.key) == fold(kAdditional) &&
        entry.value->kind == Node::Kind::kMapping) {
      result.entries.insert(result.entries.end(), entry.value->entries.begin(), entry.value->entries.end());
      continue;
    }
    const Row* row = find_folded(rows_of(level), entry.key, &Row::google);
    try {
      if (const auto text = row != nullptr ? untyped_value(*row, *entry.value) : std::nullopt) {
        if (text->empty()) continue;
        entry.value = std::make_shared<Node>(Node{Node::Kind::kScalar, entry.line, *text});
      }
    } catch (const Error& error) {
      sources.complain(place.child("", entry.key, entry.line), error.what());
      continue;
    }
    if (row != nullptr && lower(trim(entry.key)) != lower(row->slurm())) entry.key = row->slurm();
    result.entries.push_back(std::move(entry));
  }
  return std::make_shared<Node>(std::move(result));
}

std::optional<std::string> parameter_group(std::string_view name) {
  for (const Row& row : rows_of(ConfigLevel::kCluster)) {
    if (row.kind == Kind::kParameters && find_folded(row.words, name, &Word::google) != nullptr) return row.google;
  }
  return std::nullopt;
}

bool has_typed_form(const std::string& key, ConfigLevel level) {
  return level == ConfigLevel::kCluster || find_folded(rows_of(level), key, &Row::slurm) != nullptr;
}

Json typed_config(const ConfigMap& config, ConfigLevel level) {
  Json typed = Json::object();
  for (const std::string& key : keys_of(config)) {
    const Row* row = find_folded(rows_of(level), key, &Row::slurm);
    if (auto value = row != nullptr ? typed_value(*row, config.at(key)) : std::nullopt) {
      typed[row->google] = std::move(*value);
    } else if (level == ConfigLevel::kCluster) {
      typed[kAdditional][key] = config.at(key);
    }
  }
  return typed;
}

void move_partition_rules_to_config(model::Cluster& spec) {
  for_each_partition(spec, [](model::SlurmPartition& partition) {
    const auto put = [&](const char* key, const std::string& value) {
      if (!value.empty()) (*partition.mutable_config())[key] = value;
    };
    put("allowAccounts", join(partition.allow_accounts(), ","));
    put("allowQos", join(partition.allow_qos(), ","));
    put("qos", partition.qos());
    partition.clear_allow_accounts();
    partition.clear_allow_qos();
    partition.clear_qos();
  });
}

void move_partition_rules_to_fields(model::Cluster& spec) {
  if (!spec.has_accounting()) return;
  for_each_partition(spec, [](model::SlurmPartition& partition) {
    // With both given, the config's stays, and validation names it.
    const auto move_list = [&](const char* key, google::protobuf::RepeatedPtrField<std::string>& names) {
      if (!names.empty()) return;
      const std::string given = take_setting(*partition.mutable_config(), key).value_or("");
      if (lower(given) == "all") return;
      for (const std::string& name : split_nonempty(given, ',')) names.Add(std::string(trim(name)));
    };
    move_list("allowAccounts", *partition.mutable_allow_accounts());
    move_list("allowQos", *partition.mutable_allow_qos());
    if (partition.qos().empty()) partition.set_qos(take_setting(*partition.mutable_config(), "qos").value_or(""));
  });
}

}  // namespace hostler
