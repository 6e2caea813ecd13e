#include "slurm/cloud_hooks.h"

#include <fmt/core.h>

#include <algorithm>

namespace hostler::slurm {
namespace {

// An IMEX domain is the nodes of one job, and a node is in one domain at a time.
constexpr const char* kImexOpening = R"sh(#!/bin/sh
set -e
systemctl cat nvidia-imex.service >/dev/null 2>&1 || exit 0
peers=/etc/nvidia-imex/nodes_config.cfg
holder=/run/hostler/imex-job
exec 9>"$holder.lock"
flock 9
)sh";

constexpr const char* kImexProlog = R"sh([ ! -s "$holder" ] || exit 0
nodes=${SLURM_JOB_NODELIST:-$SLURM_NODELIST}
# In the same order on every node.
for node in $(scontrol show hostnames "$nodes"); do
  getent ahostsv4 "$node" | awk 'NR == 1 { print $1 } END { exit NR == 0 }'
done >"$peers"
echo "$SLURM_JOB_ID" >"$holder"
systemctl restart nvidia-imex.service 9>&-
)sh";

constexpr const char* kImexEpilog = R"sh([ "$(cat "$holder" 2>/dev/null)" = "$SLURM_JOB_ID" ] || exit 0
rm "$holder"
: >"$peers"
timeout 30 systemctl stop nvidia-imex.service || systemctl kill --signal=KILL nvidia-imex.service
)sh";

// Google's script starts and stops the containers that receive GPU traffic, and knows which of the two it is asked.
std::string network_hook(const std::string& script) {
  return fmt::format("#!/bin/sh\nhook=/slurm/scripts/tools/prologs-epilogs/{}\n[ ! -x $hook ] || exec $hook\n", script);
}

bool needs_imex(const resolved::MachineGroup& node_set) { return node_set.machine_type().starts_with("a4x-"); }

}  // namespace

std::string cloud_hook(const resolved::Cluster& cluster, const resolved::MachineGroup& node_set,
                       const std::string& kind) {
  if (cluster.provider() != "gce") return {};
  // A file that brings its own knows best.
  const auto brings = [&](const char* word) {
    return std::ranges::any_of(cluster.prolog_scripts(),
                               [&](const std::string& script) { return script.find(word) != std::string::npos; });
  };
  if (needs_imex(node_set) && !brings("imex")) {
    return std::string(kImexOpening) + (kind == "prolog" ? kImexProlog : kImexEpilog);
  }
  if (brings("receive-data") || cluster.external_prolog_epilog()) return {};
  if (node_set.machine_type() == "a3-highgpu-8g") return network_hook("receive-data-path-manager");
  if (node_set.machine_type() == "a3-megagpu-8g") return network_hook("receive-data-path-manager-mega");
  return {};
}

bool has_cloud_hooks(const resolved::Cluster& cluster) {
  return std::ranges::any_of(cluster.node_sets(),
                             [&](const auto& set) { return !cloud_hook(cluster, set, "prolog").empty(); });
}

bool has_imex_nodes(const resolved::Cluster& cluster) {
  return cluster.provider() == "gce" && std::ranges::any_of(cluster.node_sets(), needs_imex);
}

}  // namespace hostler::slurm
