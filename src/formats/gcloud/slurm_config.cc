#include "formats/gcloud/slurm_config.h"

#include <algorithm>
#include <array>
#include <map>

#include "formats/binder.h"
#include "formats/gcloud/flag_item.h"
#include "formats/gcloud/shorthand.h"
#include "formats/scalars.h"

namespace hostler::gcloud {
namespace {

constexpr std::array<std::string_view, 3> kGroups{"schedulerParameters", "preemptParameters", "additionalSettings"};
constexpr std::array<std::string_view, 5> kLists{"prologFlags", "accountingStorageEnforceFlags", "preemptMode",
                                                 "requeueExitCodes", "requeueHoldExitCodes"};

template <typename Names>
bool is_among(const Names& names, std::string_view key) {
  return std::ranges::find(names, fold(key), fold) != names.end();
}

NodePtr mapping_of(const std::string& key, NodePtr value) {
  return std::make_shared<Node>(Node{.kind = Node::Kind::kMapping, .entries = {{key, 0, std::move(value)}}});
}

// A colon separates too, for a comma would end the value.
NodePtr list_of(const NodePtr& value) {
  Node list{.kind = Node::Kind::kList};
  for (const std::string& text : as_texts(value)) {
    for (std::string& item : split_nonempty(text, ':')) list.items.push_back(text_node(std::move(item)));
  }
  return std::make_shared<Node>(std::move(list));
}

class Merger {
 public:
  Merger(ConfigLevel level, const Place& place, SourceMap& sources, ConfigMap& config)
      : level_(level), place_(place), sources_(sources), config_(config) {
    for (const auto& entry : config) spellings_[lower(entry.first)] = entry.first;
  }

  void merge(const std::string& key, const NodePtr& value) {
    const bool is_empty = value->kind == Node::Kind::kScalar && trim(value->text).empty();
    const size_t dot = key.find('.');
    if (level_ != ConfigLevel::kCluster) return set_typed(key, value);
    if (dot != std::string::npos && is_among(kGroups, key.substr(0, dot))) {
      return merge_member(key.substr(0, dot), key.substr(dot + 1), value);
    }
    if (const auto group = parameter_group(key)) return merge_member(*group, key, value);
    if (is_among(kGroups, key) && !is_empty) {
      const NodePtr members = labelled(label(key), [&] { return as_mapping(value, "true"); });
      for (const Entry& member : members->entries) merge_member(key, member.key, member.value);
      return;
    }
    set_typed(key, is_among(kLists, key) && !is_empty ? labelled(label(key), [&] { return list_of(value); }) : value);
  }

 private:
  std::string label(const std::string& key) const { return place_.field + "." + key; }

  // With Slurm's key and value. There is none for a switch that is off.
  std::vector<Entry> untyped(const std::string& key, const NodePtr& value) const {
    std::vector<Entry> entries = untyped_config(mapping_of(key, value), level_, place_, sources_)->entries;
    sources_.throw_if_faulty();
    return entries;
  }

  void set_typed(const std::string& key, const NodePtr& value) {
    for (const Entry& entry : untyped(key, value)) set(entry.key, *entry.value);
  }

  // A key that is there keeps its spelling, so that the plan shows no other change.
  void set(const std::string& key, const Node& value) {
    if (!value.items.empty() || !value.entries.empty())
      refuse(label(key), "must be a single value, not " + describe(value));
    const std::string& spelling = spellings_.emplace(lower(key), key).first->second;
    if (trim(value.text).empty()) {
      config_.erase(spelling);
    } else {
      config_[spelling] = std::string(trim(value.text));
    }
  }

  void merge_member(const std::string& group, const std::string& name, const NodePtr& value) {
    if (fold(group) == fold(kGroups.back())) return set(name, *value);
    const std::string key(*std::ranges::find(kGroups, fold(group), fold));
    const auto old = config_.find(spellings_.emplace(lower(key), key).first->second);
    Strings items = old == config_.end() ? Strings() : split_nonempty(old->second, ',');
    std::erase_if(items, [&](const std::string& item) { return fold(item.substr(0, item.find('='))) == fold(name); });
    if (value->kind != Node::Kind::kScalar || !trim(value->text).empty()) {
      for (const Entry& entry : untyped(key, mapping_of(name, value))) items.push_back(entry.value->text);
    }
    set(key, *text_node(join(items, ",")));
  }

  ConfigLevel level_;
  const Place& place_;
  SourceMap& sources_;
  ConfigMap& config_;
  // By the key in lower case.
  std::map<std::string, std::string> spellings_;
};

}  // namespace

void merge_config(const NodePtr& given, ConfigLevel level, const Place& place, SourceMap& sources, ConfigMap& config) {
  const NodePtr mapping = labelled(place.field, [&] { return as_mapping(given); });
  sources.record(place);
  if (mapping->entries.empty()) config.clear();
  Merger merger(level, place, sources, config);
  for (const Entry& entry : mapping->entries) merger.merge(entry.key, entry.value);
}

}  // namespace hostler::gcloud
