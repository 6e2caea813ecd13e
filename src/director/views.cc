#include "director/views.h"

#include <fmt/core.h>

#include "director/node_text.h"
#include "director/windows.h"
#include "spec/machines.h"

namespace hostler::director {
namespace {

bool takes_logins(const rpc::ClusterStatus& status) {
  return std::ranges::any_of(status.nodes(), [](const rpc::Node& node) {
    return has_role(node, rpc::LOGIN) && node.state() == rpc::Node::ACTIVE;
  });
}

std::string shortcomings(const rpc::ClusterStatus& status) {
  Strings parts;
  const auto add = [&](int64_t count, const char* what) {
    if (count > 0) parts.push_back(counted(count, "node") + " " + what);
  };
  add(std::ranges::count(status.nodes(), rpc::Node::FAILED, &rpc::Node::state), "failed");
  const auto silent = std::ranges::count_if(status.nodes(), is_silent);
  add(silent, "unreachable");
  const auto out = std::ranges::count_if(status.nodes(), [](const rpc::Node& node) {
    return node.state() == rpc::Node::REPAIRING || !node.hardware_change().empty();
  });
  add(out - silent, "out of service");
  const auto waiting = std::ranges::count_if(status.nodes(), [](const rpc::Node& node) {
    return node.state() == rpc::Node::CREATING && node.awaits_capacity();
  });
  add(std::ranges::count(status.nodes(), rpc::Node::CREATING, &rpc::Node::state) - waiting, "starting");
  add(waiting, "waiting for capacity");
  add(std::ranges::count_if(status.nodes(), &rpc::Node::outdated), "awaiting an update");
  if (status.has_update_waits_until()) parts.push_back("an update " + window_wait_text(status.update_waits_until()));
  if (!status.problem().empty()) parts.push_back(split(status.problem(), '\n').front());
  return join(parts, ", ");
}

std::pair<api::Cluster::State, std::string> state_of(const api::Operation& last,
                                                     const std::optional<rpc::ClusterStatus>& status) {
  using View = api::Cluster;
  if (last.verb() == "delete") return {last.has_error() ? View::FAILED : View::DELETING, last.error().message()};
  if (last.verb() == "stop")
    return {last.has_error() ? View::FAILED : last.done() ? View::STOPPED : View::STOPPING, last.error().message()};
  if (!last.done() && last.verb() != "converge" && !waits_for_window(last)) {
    return {last.verb() == "create" ? View::CREATING : last.verb() == "update" ? View::UPDATING : View::STARTING, ""};
  }
  if (status && status->slurm_ready() && takes_logins(*status)) return {View::READY, shortcomings(*status)};
  if (last.has_error()) return {View::FAILED, last.error().message()};
  if (!status) return {View::STARTING, "the steward does not answer"};
  for (const rpc::Node& node : status->nodes()) {
    if (node.role() != rpc::COMPUTE && node.state() == rpc::Node::FAILED) return {View::FAILED, describe_failure(node)};
  }
  return {status->problem().empty() ? View::STARTING : View::FAILED, status->problem()};
}

}  // namespace

api::Cluster cluster_summary(const stored::Cluster& cluster, const api::Operation& last,
                             const std::optional<rpc::ClusterStatus>& status) {
  const resolved::Cluster& resolved = cluster.resolved();
  api::Cluster view;
  view.set_name(resolved.name());
  view.set_project(cluster.project());
  view.set_location(cluster.location());
  view.set_uid(resolved.uid());
  view.set_provider(resolved.provider());
  view.set_generation(resolved.generation());
  view.set_login(resolved.owner().login());
  *view.mutable_create_time() = cluster.create_time();
  *view.mutable_update_time() = cluster.update_time();
  const auto [state, message] = state_of(last, status);
  view.set_state(state);
  view.set_state_message(message);

  api::NodeCounts& counts = *view.mutable_nodes();
  for (const auto& set : resolved.node_sets()) {
    counts.set_static_nodes(counts.static_nodes() + set.static_count());
    counts.set_dynamic_nodes(counts.dynamic_nodes() + set.dynamic_count());
  }
  if (!status) return view;
  view.set_slurm_release(status->slurm_release());
  for (const rpc::Node& node : status->nodes()) {
    if (node.health() == rpc::Node::UNHEALTHY) counts.set_unhealthy(counts.unhealthy() + 1);
    if (!has_role(node, rpc::COMPUTE) || node.state() != rpc::Node::ACTIVE || !node.hardware_change().empty()) continue;
    counts.set_active(counts.active() + 1);
    counts.set_cpus(counts.cpus() + node.cpus());
    counts.set_allocated_cpus(counts.allocated_cpus() + node.allocated_cpus());
    counts.set_gpus(counts.gpus() + node.gpus());
    counts.set_allocated_gpus(counts.allocated_gpus() + node.allocated_gpus());
  }
  return view;
}

void add_details(const stored::Cluster& cluster, Provider& provider, api::Cluster& view) {
  const resolved::Cluster& resolved = cluster.resolved();
  for (const auto* list : {&resolved.storage(), &cluster.dropped_storage()}) {
    for (const resolved::Storage& storage : *list) {
      api::StorageView& entry = *view.add_storage();
      entry.set_id(storage.id());
      entry.set_existing(storage.existing());
      entry.set_location(provider.storage_location(storage));
      for (const std::string& path : mount_paths(resolved, storage.id())) entry.add_mounts(path);
    }
  }
  *view.mutable_spec() = cluster.spec();
  *view.mutable_resolved() = resolved;
}

std::vector<rpc::Event> operation_events(const std::vector<api::Operation>& operations) {
  std::vector<rpc::Event> events;
  const auto add = [&](const google::protobuf::Timestamp& time, const std::string& message, bool warning) {
    rpc::Event& event = events.emplace_back();
    *event.mutable_time() = time;
    event.set_subject("director");
    event.set_message(message);
    event.set_warning(warning);
  };
  for (const api::Operation& operation : operations) {
    const std::string& failure = operation.error().message();
    // Deploying an unchanged file is no event unless it fails.
    if (operation.verb() == "converge" && failure.empty()) continue;
    add(operation.create_time(), operation.verb() + " began", false);
    if (!operation.done()) continue;
    add(operation.end_time(),
        operation.verb() + (failure.empty() ? " done" : " failed: " + split(failure, '\n').front()), !failure.empty());
  }
  return events;
}

void add_cluster_findings(const std::string& name, const rpc::ClusterStatus& status, api::FindingList& list) {
  const bool slurm_ok = status.slurm_ready() && status.problem().empty();
  *list.add_findings() = slurm_ok ? make_finding("slurm", true, fmt::format("Slurm {} answers", status.slurm_release()))
                                  : make_finding("slurm", false,
                                                 status.problem().empty() ? "Slurm does not answer"
                                                                          : split(status.problem(), '\n').front(),
                                                 "hostler logs " + name);
  // These are as someone wanted them, and so no fault.
  for (const std::string& subject : status.undeclared()) {
    *list.add_findings() = make_finding("accounting", true, subject + " is not in the cluster file, and is left alone");
  }
  int healthy = 0;
  for (const rpc::Node& node : status.nodes()) {
    const bool broken =
        node.state() == rpc::Node::FAILED || node.state() == rpc::Node::REPAIRING || !host_trouble(node).empty();
    const bool out = std::ranges::any_of(node.slurm_states(), [&](const std::string& state) {
      return (state == "DOWN" || state == "DRAIN" || state == "NOT_RESPONDING") && node.state() == rpc::Node::ACTIVE;
    });
    if (broken || (out && !node.outdated())) {
      *list.add_findings() = make_finding(node.name(), false,
                                          !host_trouble(node).empty() ? host_trouble(node)
                                          : broken                    ? node.state_message()
                                                                      : "out of service: " + node.slurm_reason(),
                                          fmt::format("hostler why {} {}", name, node.name()));
    } else if (node.state() == rpc::Node::ACTIVE) {
      ++healthy;
    }
  }
  if (healthy > 0) *list.add_findings() = make_finding("machines", true, counted(healthy, "machine") + " in service");
}

}  // namespace hostler::director
