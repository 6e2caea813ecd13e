#include "spec/machines.h"

#include <fmt/core.h>

namespace hostler {
namespace {

std::string node_name(const resolved::Cluster& cluster, const resolved::MachineGroup& node_set, int index) {
  return fmt::format("{}-{}-{}", cluster.name(), node_set.id(), index);
}

}  // namespace

std::string controller_name(const resolved::Cluster& cluster) { return cluster.name() + "-controller"; }

std::string login_name(const resolved::Cluster& cluster, int index) {
  return fmt::format("{}-login-{:03}", cluster.name(), index + 1);
}

std::string node_range(const resolved::Cluster& cluster, const resolved::MachineGroup& node_set, int first, int count) {
  if (count == 0) return {};
  if (count == 1) return node_name(cluster, node_set, first);
  return fmt::format("{}-{}-[{}-{}]", cluster.name(), node_set.id(), first, first + count - 1);
}

std::vector<MachineSlot> machine_slots(const resolved::Cluster& cluster) {
  std::vector<MachineSlot> slots{{controller_name(cluster), rpc::CONTROLLER, &cluster.controller()}};
  for (int i = 0; i < cluster.login().static_count(); ++i) {
    slots.push_back({login_name(cluster, i), rpc::LOGIN, &cluster.login()});
  }
  for (const auto& node_set : cluster.node_sets()) {
    for (int i = 0; i < node_set.static_count() + node_set.dynamic_count(); ++i) {
      slots.push_back({node_name(cluster, node_set, i), rpc::COMPUTE, &node_set, i >= node_set.static_count()});
    }
  }
  return slots;
}

}  // namespace hostler
