#include "providers/gce/changes.h"

#include <fmt/core.h>

#include "base/json.h"
#include "providers/gce/controller.h"
#include "spec/checker.h"
#include "spec/machines.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

using api::Change;

void require_same(bool same, const std::string& what) {
  if (same) return;
  throw Error(ErrorKind::kInvalid, what + " cannot change once the cluster is made",
              "Put it back in the file. A resource with another id and name can be added beside it.");
}

model::NewNetworkConfig fixed_part(model::NewNetworkConfig network) {
  network.clear_subnetworks();
  network.mutable_options()->clear_cloud_router();
  network.mutable_options()->clear_cloud_nat();
  network.mutable_options()->clear_ips_per_nat();
  return network;
}

void require_changeable(const model::NetworkResource& was, const model::NetworkResource& is, const std::string& name) {
  require_same(same_message(fixed_part(was.config().new_network()), fixed_part(is.config().new_network())),
               "the description and options of the network " + name);
  for (const model::Subnetwork& old : was.config().new_network().subnetworks()) {
    for (const model::Subnetwork& now : is.config().new_network().subnetworks())
      require_same(old.name() != now.name() || old.region() != now.region() || same_message(old, now),
                   "the subnetwork " + old.name());
  }
  for (const model::PrivateServiceAccess& old : was.private_service_access()) {
    for (const model::PrivateServiceAccess& now : is.private_service_access())
      require_same(old.name() != now.name() || same_message(old, now), "the private service access " + old.name());
  }
}

// Its owner may have given it further roles by hand, so none is taken away.
void require_changeable_account(const model::NewServiceAccount& was, const model::NewServiceAccount& is,
                                const std::string& name) {
  const Ids old(was.project_roles().begin(), was.project_roles().end());
  require_same(std::ranges::includes(Ids(is.project_roles().begin(), is.project_roles().end()), old) &&
                   was.display_name() == is.display_name() && was.description() == is.description(),
               "the names and earlier roles of the service account " + name);
}

model::StorageResource fixed_part(const model::StorageResource& storage) {
  model::StorageResource fixed;
  fixed.set_network_id(storage.network_id());
  model::StorageResourceConfig& config = *fixed.mutable_config() = storage.config();
  if (config.has_new_filestore()) {
    config.mutable_new_filestore()->clear_description();
    config.mutable_new_filestore()->mutable_file_shares(0)->clear_capacity_gb();
    config.mutable_new_filestore()->mutable_options()->clear_exports();
  } else if (config.has_new_lustre()) {
    config.mutable_new_lustre()->clear_description();
    config.mutable_new_lustre()->clear_capacity_gb();
  } else if (config.has_new_bucket()) {
    const model::NewBucketConfig& given = storage.config().new_bucket();
    model::NewBucketConfig& bucket = *config.mutable_new_bucket() = model::NewBucketConfig();
    bucket.mutable_hierarchical_namespace()->set_enabled(given.hierarchical_namespace().enabled());
    bucket.mutable_options()->set_location(given.options().location());
    bucket.mutable_options()->set_object_retention(given.options().object_retention());
    *bucket.mutable_options()->mutable_placement_zones() = given.options().placement_zones();
  } else if (config.has_new_nfs_server()) {
    model::NewNfsServerConfig& server = *config.mutable_new_nfs_server();
    server.clear_machine_type();
    server.clear_image();
    server.clear_metadata();
  } else {
    config.Clear();
  }
  return fixed;
}

std::string network_text(const model::NetworkResource& network) {
  const model::NewNetworkConfig& config = network.config().new_network();
  Strings parts{network.config().has_new_network() ? "new" : "existing"};
  if (!config.options().network_profile().empty()) parts.emplace_back("for RDMA");
  if (config.subnetworks_size() > 0)
    parts.push_back(config.subnetworks_size() == 1 ? config.subnetworks(0).ip_range()
                                                   : counted(config.subnetworks_size(), "subnetwork"));
  if (!network.firewall_rules().empty()) parts.push_back(counted(network.firewall_rules_size(), "firewall rule"));
  if (config.options().cloud_nat()) parts.emplace_back("Cloud NAT");
  if (!network.private_service_access().empty()) parts.emplace_back("private service access");
  return join(parts, ", ");
}

class Comparison {
 public:
  Comparison(const resolved::Cluster& before, const resolved::Cluster& after) : before_(before), after_(after) {}

  std::vector<Change> run() {
    if (before_.has_cloud()) compare_controller();
    compare("network", networks_of(before_), networks_of(after_), network_text, require_changeable);
    compare(
        "service account", named(before_.cloud().service_accounts(), &model::NewServiceAccount::account_id),
        named(after_.cloud().service_accounts(), &model::NewServiceAccount::account_id),
        [](const model::NewServiceAccount& account) {
          return replace_all(join(account.project_roles(), ", "), "roles/", "");
        },
        require_changeable_account);
    compare("image", named(before_.cloud().images(), &model::ImageBuild::name),
            named(after_.cloud().images(), &model::ImageBuild::name), [](const model::ImageBuild& image) {
              return fmt::format("built once, from {}", last_name(image.source_image()));
            });
    for (const std::string& service : after_.cloud().services()) {
      if (std::ranges::count(before_.cloud().services(), service) == 0) add(Change::ADD, "API", service, "enabled");
    }
    for (const std::string& id : keys_of(after_.cloud().storage())) {
      if (before_.cloud().storage().contains(id))
        compare_storage(id, before_.cloud().storage().at(id), after_.cloud().storage().at(id));
    }
    return std::move(changes_);
  }

 private:
  void add(Change::Action action, const std::string& kind, const std::string& name, const std::string& detail) {
    Change& change = changes_.emplace_back();
    change.set_action(action);
    change.set_kind(kind);
    change.set_name(name);
    change.set_detail(detail);
  }

  template <typename Thing>
  static std::map<std::string, Thing> named(const google::protobuf::Map<std::string, Thing>& things,
                                            const std::string& (Thing::*name)() const) {
    std::map<std::string, Thing> by_name;
    for (const auto& [id, thing] : things) by_name[(thing.*name)()] = thing;
    return by_name;
  }

  static std::map<std::string, model::NetworkResource> networks_of(const resolved::Cluster& cluster) {
    std::map<std::string, model::NetworkResource> by_name;
    for (const auto& [id, network] : cluster.cloud().networks()) {
      const model::NetworkReference& names = network.network();
      by_name[std::string(last_name(names.network().empty() ? names.subnetwork() : names.network()))] = network;
    }
    return by_name;
  }

  template <typename Thing, typename Describe>
  void compare(const char* kind, const std::map<std::string, Thing>& was, const std::map<std::string, Thing>& is,
               const Describe& describe, void (*check)(const Thing&, const Thing&, const std::string&) = nullptr) {
    for (const auto& [name, thing] : is) {
      const auto old = was.find(name);
      if (old != was.end() && same_message(old->second, thing)) continue;
      if (old != was.end() && check != nullptr) check(old->second, thing, name);
      add(old == was.end() ? Change::ADD : Change::CHANGE, kind, name, describe(thing));
    }
    for (const auto& [name, thing] : was) {
      if (!is.contains(name))
        add(Change::REMOVE, kind, name,
            describe(thing).starts_with("existing") ? "no longer used" : "once no machine uses it");
    }
  }

  void compare_controller() {
    const auto subnetwork = [](const resolved::Cluster& cluster) {
      return cluster.controller().cloud().options().network_interfaces(0).subnetwork();
    };
    require_same(before_.project() == after_.project(), "the project");
    require_same(before_.controller().zone() == after_.controller().zone(), "the controller's zone");
    require_same(subnetwork(before_) == subnetwork(after_), "the controller's subnetwork");
    require_same(same_message(before_.cloud().state_disk(), after_.cloud().state_disk()),
                 fmt::format("the controller's stateDisk ({} GB {})", before_.cloud().state_disk().size_gb(),
                             before_.cloud().state_disk().type()));
    if (replaces_controller(before_, after_)) {
      add(Change::REBUILD, "controller", controller_name(after_),
          "gets a new machine; its state stays, and Slurm and its shares pause for some minutes");
    }
  }

  void compare_storage(const std::string& id, model::StorageResource was, model::StorageResource is) {
    require_same(same_message(fixed_part(was), fixed_part(is)),
                 "the network, tier, location and kind of the storage " + id);
    was.clear_deletion_protection();
    is.clear_deletion_protection();
    if (!same_message(was, is)) add(Change::CHANGE, "storage", id, "new settings; its files stay");
  }

  const resolved::Cluster& before_;
  const resolved::Cluster& after_;
  std::vector<Change> changes_;
};

}  // namespace

std::vector<Change> cloud_changes(const resolved::Cluster& before, const resolved::Cluster& after) {
  return Comparison(before, after).run();
}

}  // namespace hostler::gce
