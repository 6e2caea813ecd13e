#include "spec/machines.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/crypto.h"
#include "base/text.h"
#include "hardware/shape.h"
#include "proto/steward.pb.h"
#include "spec/defaults.h"
#include "spec/hostlist.h"
#include "spec/offers.h"

namespace hostler {
namespace {

std::string node_name(const resolved::Cluster& cluster, const resolved::MachineGroup& node_set, int index) {
  return fmt::format("{}-{}-{}", cluster.name(), node_set.id(), index);
}

std::vector<MachineSlot> host_slots(const resolved::Cluster& cluster) {
  std::vector<MachineSlot> slots;
  std::map<std::string, size_t> places;
  const auto add = [&](const resolved::MachineGroup& group, const resolved::Host& host, rpc::Role role, bool held) {
    const auto [place, is_new] = places.try_emplace(host_name(host), slots.size());
    if (is_new) slots.push_back({.name = place->first, .role = role, .group = &group, .host = &host});
    MachineSlot& slot = slots[place->second];
    (role == slot.role ? slot.group : role == rpc::LOGIN ? slot.also_login : slot.also_compute) = &group;
    if (!held) return;
    slot.held = true;
    slot.host = &host;
  };
  for (const auto& host : cluster.controller().hosts()) add(cluster.controller(), host, rpc::CONTROLLER, false);
  for (const auto& host : cluster.login().hosts()) add(cluster.login(), host, rpc::LOGIN, false);
  for (const auto& node_set : cluster.node_sets()) {
    for (const auto& host : node_set.hosts()) add(node_set, host, rpc::COMPUTE, false);
  }
  for (const auto& held : cluster.held_nodes()) {
    const std::set<std::string> names(held.names().begin(), held.names().end());
    for (const auto& host : held.group().hosts()) {
      if (names.contains(host_name(host))) add(held.group(), host, rpc::COMPUTE, true);
    }
  }
  return slots;
}

}  // namespace

std::vector<const resolved::MachineGroup*> MachineSlot::groups() const {
  std::vector all{group, also_login, also_compute};
  std::erase(all, nullptr);
  return all;
}

std::string host_name(const resolved::Host& host) {
  return host.name().empty() ? host.destination().substr(host.destination().rfind('@') + 1) : host.name();
}

std::string controller_name(const resolved::Cluster& cluster) {
  if (!cluster.controller().hosts().empty()) return host_name(cluster.controller().hosts(0));
  return cluster.name() + "-controller";
}

bool has_role(const rpc::Node& node, rpc::Role role) {
  return node.role() == role || std::ranges::count(node.other_roles(), role) > 0;
}

bool in_partition(const MachineSlot& slot, const resolved::Partition& partition) {
  if (!slot.computes()) return false;
  if (partition.chooses_nodes()) return std::ranges::count(partition.nodes(), slot.name) > 0;
  return std::ranges::count(partition.node_set_ids(), slot.node_set()->id()) > 0;
}

std::string login_name(const resolved::Cluster& cluster, int index) {
  if (index < cluster.login().hosts_size()) return host_name(cluster.login().hosts(index));
  return fmt::format("{}-login-{:03}", cluster.name(), index + 1);
}

std::string describe_machine(const resolved::MachineGroup& group) {
  const resolved::Shape& shape = group.shape();
  if (!group.hosts().empty()) return counted(group.hosts_size(), "host");
  if (shape.discovered()) return fmt::format("{} ({})", group.machine_type(), describe_hardware(shape));
  const std::string gpus = shape.gpu_count() == 0 ? "" : ", " + counted(shape.gpu_count(), shape.gpu_type() + " GPU");
  return fmt::format("{} ({}, {:g} GiB{})", group.machine_type(), counted(shape.cpus(), "CPU"),
                     shape.memory_mib() / 1024.0, gpus);
}

std::string describe_roles(const MachineSlot& slot) {
  Strings roles;
  if (slot.role == rpc::CONTROLLER) roles.emplace_back("controller");
  if (slot.takes_logins()) roles.emplace_back("login");
  if (slot.computes()) roles.push_back("node set " + slot.node_set()->id());
  return join(roles, ", ");
}

int partition_size(const resolved::Cluster& cluster, const std::string& id) {
  const auto partition = std::ranges::find(cluster.partitions(), id, &resolved::Partition::id);
  if (partition == cluster.partitions().end()) return 0;
  if (partition->chooses_nodes()) return partition->nodes_size();
  int size = 0;
  for (const auto& set : cluster.node_sets()) {
    if (std::ranges::count(partition->node_set_ids(), set.id()) > 0) size += set.static_count() + set.dynamic_count();
  }
  return size;
}

std::string members_text(const resolved::Cluster& cluster, const resolved::Partition& partition) {
  if (!is_of_hosts(cluster)) return join(partition.node_set_ids(), ", ");
  Strings names;
  for (const MachineSlot& slot : machine_slots(cluster)) {
    if (in_partition(slot, partition)) names.push_back(slot.name);
  }
  return compress_hostlist(names);
}

std::set<std::string> gpu_types(const resolved::Cluster& cluster) {
  std::set<std::string> types;
  const auto add_from = [&](const resolved::Shape& shape) {
    for (const auto& [type, count] : gpu_counts(shape)) types.insert(type);
  };
  for (const auto& set : cluster.node_sets()) {
    add_from(set.shape());
    for (const auto& host : set.hosts()) add_from(host.shape());
  }
  return types;
}

std::set<std::string> mount_paths(const resolved::Cluster& cluster, const std::string& storage_id) {
  std::set<std::string> paths;
  const auto add_from = [&](const resolved::MachineGroup& group) {
    for (const auto& mount : group.mounts()) {
      if (mount.storage_id() == storage_id) paths.insert(mount.path());
    }
  };
  add_from(cluster.controller());
  add_from(cluster.login());
  std::ranges::for_each(cluster.node_sets(), add_from);
  return paths;
}

std::string home_storage(const resolved::Cluster& cluster) {
  return std::ranges::find(cluster.controller().mounts(), kHomePath, &resolved::Mount::path)->storage_id();
}

google::protobuf::RepeatedPtrField<resolved::Mount> machine_mounts(const resolved::MachineGroup& group) {
  auto mounts = group.mounts();
  if (group.has_local_ssd()) mounts.Add()->set_path(group.local_ssd().local_mount());
  return mounts;
}

std::string startup_text(const resolved::MachineGroup& group) {
  std::string text = group.startup_script();
  for (const model::Runner& runner : group.runners()) text += '\0' + runner.SerializeAsString();
  return text;
}

std::string machine_revision(const resolved::MachineGroup& group) {
  const resolved::Shape& shape = group.shape();
  std::string software = group.machine_type();
  for (const auto& mount : group.mounts()) software += fmt::format(" {}:{}", mount.storage_id(), mount.path());
  software += group.local_ssd().SerializeAsString();
  for (const resolved::Gpu& gpu : shape.gpus()) software += gpu.SerializeAsString();
  // The text form sorts maps. Only the first offer counts: the others are for new machines.
  if (group.has_cloud()) software += group.cloud().DebugString() + first_choice(group);
  const std::string real_memory = shape.real_memory_mib() > 0 ? fmt::format(":{}", shape.real_memory_mib()) : "";
  return fmt::format("{}:{}:{}:{}:{}:{}{}/{}", shape.cpus(), shape.sockets(), shape.threads_per_core(),
                     shape.memory_mib(), shape.gpu_type(), shape.gpu_count(), real_memory,
                     fingerprint(software + "\n" + startup_text(group)));
}

std::string machine_revision(const MachineSlot& slot) {
  if (slot.host == nullptr) return machine_revision(*slot.group);
  std::string scripts;
  for (const resolved::MachineGroup* group : slot.groups()) {
    if (const std::string text = startup_text(*group); !text.empty()) scripts += fingerprint(text);
  }
  return "host/" + fingerprint(scripts);
}

bool same_shape(std::string_view revision, std::string_view other) {
  return revision.substr(0, revision.find('/')) == other.substr(0, other.find('/'));
}

std::vector<MachineSlot> machine_slots(const resolved::Cluster& cluster) {
  if (!cluster.controller().hosts().empty()) return host_slots(cluster);
  std::vector<MachineSlot> slots{{controller_name(cluster), rpc::CONTROLLER, &cluster.controller()}};
  for (int i = 0; i < cluster.login().static_count(); ++i) {
    slots.push_back({login_name(cluster, i), rpc::LOGIN, &cluster.login()});
  }
  for (const auto& node_set : cluster.node_sets()) {
    for (int i = 0; i < node_set.static_count() + node_set.dynamic_count(); ++i) {
      slots.push_back({node_name(cluster, node_set, i), rpc::COMPUTE, &node_set, i >= node_set.static_count()});
    }
  }
  for (const auto& held : cluster.held_nodes()) {
    const std::set<std::string> names(held.names().begin(), held.names().end());
    std::erase_if(slots, [&](const MachineSlot& slot) { return names.contains(slot.name); });
    for (const std::string& name : held.names()) slots.push_back({name, rpc::COMPUTE, &held.group(), false, true});
  }
  return slots;
}

}  // namespace hostler
