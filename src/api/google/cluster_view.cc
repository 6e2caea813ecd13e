#include <fmt/core.h>

#include "api/google/views.h"
#include "spec/machines.h"
#include "spec/names.h"
#include "spec/resolve.h"

namespace hostler::api {
namespace {

std::string instance_name(const ClusterRef& ref, const resolved::MachineGroup& group, const std::string& machine) {
  return fmt::format("projects/{}/zones/{}/instances/{}", ref.project, group.zone(), machine);
}

void add_reference(const ClusterRef& ref, model::NetworkResource& resource) {
  const model::NetworkResourceConfig& config = resource.config();
  model::NetworkReference& reference = *resource.mutable_network();
  if (config.has_existing_network()) {
    reference.set_network(config.existing_network().network());
    reference.set_subnetwork(config.existing_network().subnetwork());
  } else {
    reference.set_network(config.new_network().network());
    reference.set_subnetwork(fmt::format("projects/{}/regions/{}/subnetworks/{}", ref.project, ref.location,
                                         last_name(reference.network())));
  }
}

void add_reference(model::StorageResource& resource) {
  const resolved::Storage storage = storage_of(resource.config());
  if (storage.kind() == resolved::Storage::FILESTORE) resource.mutable_filestore()->set_filestore(storage.resource());
  if (storage.kind() == resolved::Storage::BUCKET) resource.mutable_bucket()->set_bucket(storage.resource());
  if (storage.kind() == resolved::Storage::LUSTRE) resource.mutable_lustre()->set_lustre(storage.resource());
}

// gcloud adds to the list that it reads, and would drop a partition that it cannot see. Only a file leaves out the
// login nodes' zone, so no client that compares what it reads with what it sent gets this.
void add_implied_partition(const resolved::Cluster& resolved, model::Cluster& view) {
  model::SlurmOrchestrator& slurm = *view.mutable_orchestrator()->mutable_slurm();
  if (!slurm.partitions().empty()) return;
  for (const resolved::Partition& implied : resolved.partitions()) {
    model::SlurmPartition& partition = *slurm.add_partitions();
    partition.set_id(implied.id());
    *partition.mutable_node_set_ids() = implied.node_set_ids();
  }
}

bool in_state(const rpc::Node& node, std::initializer_list<std::string_view> states) {
  return std::ranges::find_first_of(node.slurm_states(), states) != node.slurm_states().end();
}

void add_slurm_details(const resolved::Cluster& cluster, const rpc::Node& node, google_api::Node& view) {
  google_api::SlurmNodeDetails& details = *view.mutable_slurm_details();
  *details.mutable_states() = node.slurm_states();
  details.set_reason(node.slurm_reason());
  details.set_nodeset(node.node_set());
  for (const resolved::Partition& partition : cluster.partitions()) {
    const auto listed = partition.chooses_nodes() ? std::ranges::count(partition.nodes(), node.name())
                                                  : std::ranges::count(partition.node_set_ids(), node.node_set());
    if (listed > 0) details.add_partitions(partition.id());
  }
  view.set_running_jobs(in_state(node, {"ALLOCATED", "MIXED", "COMPLETING"}));
  // Slurm gives jobs to a dynamic node that has no machine yet.
  const bool usable = node.state() == rpc::Node::ACTIVE || node.state() == rpc::Node::UNPROVISIONED;
  view.set_accepting_jobs(usable && !in_state(node, {"DOWN", "DRAIN", "FAIL", "NOT_RESPONDING", "UNKNOWN"}));
}

void add_machine_details(const ClusterRef& ref, const resolved::MachineGroup& group, const rpc::Node& node,
                         google_api::Node& view) {
  google_api::ComputeEngineNodeDetails& details = *view.mutable_compute_engine_details();
  details.set_machine_type(node.machine_type());
  if (!node.has_create_time()) return;
  *view.mutable_create_time() = node.create_time();
  details.set_instance(instance_name(ref, group, node.name()));
  details.set_internal_ip_address(node.address());
  details.set_state(node.state() == rpc::Node::CREATING   ? "PROVISIONING"
                    : node.state() == rpc::Node::DELETING ? "STOPPING"
                                                          : "RUNNING");
}

}  // namespace

model::Cluster google_cluster(const director::Record& record) {
  const ClusterRef ref = record.ref();
  const resolved::Cluster& resolved = record.cluster.resolved();
  model::Cluster view = record.cluster.spec();
  view.set_name(ref.full_name());
  view.set_uid(record.uid());
  *view.mutable_create_time() = record.cluster.create_time();
  *view.mutable_update_time() = record.cluster.update_time();
  view.set_reconciling(record.busy);
  for (auto& [id, resource] : *view.mutable_network_resources()) add_reference(ref, resource);
  for (auto& [id, resource] : *view.mutable_storage_resources()) add_reference(resource);
  if (view.orchestrator().slurm().login_nodes().zone().empty()) add_implied_partition(resolved, view);
  model::SlurmLoginNodes& login = *view.mutable_orchestrator()->mutable_slurm()->mutable_login_nodes();
  for (int i = 0; i < resolved.login().static_count(); ++i)
    login.add_instances()->set_instance(instance_name(ref, resolved.login(), login_name(resolved, i)));
  return view;
}

std::vector<google_api::Node> google_nodes(const director::Record& record, const NodeList& list) {
  const ClusterRef ref = record.ref();
  const resolved::Cluster& cluster = record.cluster.resolved();
  std::map<std::string, const resolved::MachineGroup*> groups{{"", &cluster.login()}};
  for (const resolved::MachineGroup& set : cluster.node_sets()) groups[set.id()] = &set;

  std::vector<google_api::Node> views;
  for (const rpc::Node& node : list.nodes()) {
    if (node.role() == rpc::CONTROLLER && node.other_roles().empty()) continue;
    // A node that is draining may outlive its node set.
    const resolved::MachineGroup& group = *groups.at(groups.contains(node.node_set()) ? node.node_set() : "");
    google_api::Node& view = views.emplace_back();
    view.set_name(fmt::format("{}/nodes/{}", ref.full_name(), node.name()));
    view.set_zone(group.zone());
    // The two enums have the same numbers.
    view.set_state(static_cast<google_api::Node::State>(node.state()));
    view.set_state_message(node.state_message());
    view.set_provisioning_model(group.provisioning_model());
    if (has_role(node, rpc::COMPUTE)) add_slurm_details(cluster, node, view);
    add_machine_details(ref, group, node, view);
  }
  return views;
}

}  // namespace hostler::api
