#include "director/effects.h"

#include "base/json.h"
#include "base/text.h"
#include "spec/checker.h"

namespace hostler::director {
namespace {

// What no other step stands for.
resolved::Cluster orchestrator_of(resolved::Cluster cluster) {
  cluster.clear_generation();
  cluster.clear_no_drain();
  cluster.clear_ignore_windows();
  cluster.clear_login();
  cluster.clear_node_sets();
  cluster.clear_partitions();
  cluster.clear_storage();
  return cluster;
}

template <typename List>
std::map<std::string, const typename List::value_type*> by_id(const List& list) {
  std::map<std::string, const typename List::value_type*> items;
  for (const auto& item : list) items[item.id()] = &item;
  return items;
}

class EffectLister {
 public:
  EffectLister(const stored::Cluster& before, const stored::Cluster& after, api::Operation& operation)
      : was_(before.resolved()), is_(after.resolved()), operation_(operation) {}

  void list(const model::Cluster& made_from) {
    if (creates()) add_networks(made_from, "create");
    add_storage(is_, was_, "create");
    add_single("Orchestrator", orchestrator_of(was_), orchestrator_of(is_), "controller");
    add_lists("Nodeset", was_.node_sets(), is_.node_sets());
    add_lists("Partition", was_.partitions(), is_.partitions());
    add_single("LoginNode", was_.login(), is_.login(), "login");
    add_storage(was_, is_, "delete");
    if (deletes()) add_networks(made_from, "delete");
  }

 private:
  bool creates() const { return was_.name().empty(); }
  bool deletes() const { return is_.name().empty(); }

  void add(const std::string& kind, const Strings& names, const std::string& step) {
    api::Effect& effect = *operation_.add_effects();
    effect.set_kind(kind);
    effect.mutable_names()->Assign(names.begin(), names.end());
    effect.set_step(deletes() ? "destroy" : step);
  }

  void add_networks(const model::Cluster& spec, const std::string& verb) {
    for (const std::string& id : keys_of(spec.network_resources())) {
      const model::NetworkResourceConfig& config = spec.network_resources().at(id).config();
      if (config.has_new_network()) add(verb + "Network", {config.new_network().network()}, "network");
    }
  }

  // The storage that `with` makes and `without` lacks.
  void add_storage(const resolved::Cluster& with, const resolved::Cluster& without, const std::string& verb) {
    static const std::map<resolved::Storage::Kind, std::string> kNouns{
        {resolved::Storage::FILESTORE, "FilestoreInstance"},
        {resolved::Storage::BUCKET, "StorageBucket"},
        {resolved::Storage::LUSTRE, "LustreInstance"}};
    if (operation_.keep_storage()) return;
    const auto others = by_id(without.storage());
    for (const resolved::Storage& storage : with.storage()) {
      if (storage.existing() || others.contains(storage.id()) || !kNouns.contains(storage.kind())) continue;
      add(verb + kNouns.at(storage.kind()), {storage.resource()},
          verb == "create" ? "storage/" + storage.id() : "drop-storage");
    }
  }

  void add_single(const std::string& noun, const google::protobuf::Message& was, const google::protobuf::Message& is,
                  const std::string& step) {
    if (!same_message(was, is)) add((creates() ? "create" : deletes() ? "delete" : "update") + noun, {}, step);
  }

  template <typename List>
  void add_lists(const std::string& noun, const List& was, const List& is) {
    std::map<std::string, Strings> by_verb;
    auto unmatched = by_id(was);
    for (const auto& item : is) {
      const auto old = unmatched.extract(item.id());
      if (!old || !same_message(*old.mapped(), item)) by_verb[old ? "update" : "create"].push_back(item.id());
    }
    for (const auto& [id, item] : unmatched) by_verb["delete"].push_back(id);
    for (const auto& [verb, ids] : by_verb) add(verb + noun, ids, "slurm");
  }

  const resolved::Cluster& was_;
  const resolved::Cluster& is_;
  api::Operation& operation_;
};

}  // namespace

void add_effects(const stored::Cluster& before, const stored::Cluster& after, api::Operation& operation) {
  EffectLister(before, after, operation).list(after.has_spec() ? after.spec() : before.spec());
}

}  // namespace hostler::director
