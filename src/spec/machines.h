#pragma once

#include <set>
#include <string>
#include <vector>

#include "proto/machine.pb.h"
#include "proto/resolved.pb.h"

// The machines that a resolved cluster stands for, and their names.
namespace hostler {

namespace rpc {
class Node;
}

// Raised with each release that asks more of a steward than the last one could do.
inline constexpr int kStewardEdition = 3;

struct MachineSlot {
  std::string name;
  rpc::Role role;
  // Points into the cluster.
  const resolved::MachineGroup* group;
  bool dynamic = false;
  // Kept as it was, for the jobs on it, by an update that removes or reshapes it.
  bool held = false;
  // Null unless it is an existing machine.
  const resolved::Host* host = nullptr;
  // A host may be in several groups. `role` is the first of controller, login and compute; these are the others.
  const resolved::MachineGroup* also_login = nullptr;
  const resolved::MachineGroup* also_compute = nullptr;

  bool takes_logins() const { return role == rpc::LOGIN || also_login != nullptr; }
  bool computes() const { return node_set() != nullptr; }
  // Null unless it computes.
  const resolved::MachineGroup* node_set() const { return role == rpc::COMPUTE ? group : also_compute; }
  // One for each of its roles, in their order.
  std::vector<const resolved::MachineGroup*> groups() const;
  const resolved::Shape& shape() const { return host != nullptr ? host->shape() : group->shape(); }
};

// Whether its machines exist already, and keep their own names.
inline bool is_of_hosts(const resolved::Cluster& cluster) { return cluster.provider() == "hosts"; }
// Whether its machines are more than sandboxes.
inline bool has_real_machines(const resolved::Cluster& cluster) {
  return is_of_hosts(cluster) || cluster.provider() == "gce";
}

// Until it has been surveyed, a host goes by the machine that its destination names.
std::string host_name(const resolved::Host& host);
std::string controller_name(const resolved::Cluster& cluster);
// Counted from 0, though the first is named -001.
std::string login_name(const resolved::Cluster& cluster, int index);

// Whether the node counts as having the role, be it its first or another.
bool has_role(const rpc::Node& node, rpc::Role role);
// Whether the slot computes for the partition. Held nodes are not told apart.
bool in_partition(const MachineSlot& slot, const resolved::Partition& partition);

// "a2-highgpu-1g (12 CPUs, 85 GiB, 1 a100 GPU)"
std::string describe_machine(const resolved::MachineGroup& group);
// "controller, login, node set gpu"
std::string describe_roles(const MachineSlot& slot);
// Static and dynamic; 0 for a partition that is not there.
int partition_size(const resolved::Cluster& cluster, const std::string& id);
// Its hosts, as in "head,node[1-3]", or else its node sets.
std::string members_text(const resolved::Cluster& cluster, const resolved::Partition& partition);
// Of all its node sets.
std::set<std::string> gpu_types(const resolved::Cluster& cluster);
// Everywhere that the storage is mounted.
std::set<std::string> mount_paths(const resolved::Cluster& cluster, const std::string& storage_id);

// The id of the storage at /home.
std::string home_storage(const resolved::Cluster& cluster);
// What a provider is asked to mount. The one without a storage id is the machine's local SSD.
google::protobuf::RepeatedPtrField<resolved::Mount> machine_mounts(const resolved::MachineGroup& group);

// The start-up script and the runners in one text, for comparing. Empty if there are none.
std::string startup_text(const resolved::MachineGroup& group);
// Of all that a group's machines are made from: one made from another revision must be rebuilt.
std::string machine_revision(const resolved::MachineGroup& group);
// For a host, which is never rebuilt, it is of its start-up scripts alone.
std::string machine_revision(const MachineSlot& slot);
// Whether Slurm would see two revisions as the same hardware.
bool same_shape(std::string_view revision, std::string_view other);

// The controller, the login nodes, then each node set with its static nodes first, then the held nodes.
// A host comes once, under its first role.
std::vector<MachineSlot> machine_slots(const resolved::Cluster& cluster);

}  // namespace hostler
