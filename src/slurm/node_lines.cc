#include "slurm/node_lines.h"

#include <fmt/core.h>

#include <utility>

#include "hardware/shape.h"
#include "slurm/config.h"
#include "slurm/settings.h"
#include "spec/hostlist.h"

namespace hostler::slurm {

std::vector<NodeRun> node_runs(const resolved::Cluster& cluster) {
  std::vector<NodeRun> runs;
  const std::vector<MachineSlot> slots = machine_slots(cluster);
  Strings names;
  for (auto slot = slots.begin(); slot != slots.end(); ++slot) {
    if (!slot->computes()) continue;
    names.push_back(slot->name);
    const auto next = slot + 1;
    const bool alike = next != slots.end() && next->group == slot->group && next->dynamic == slot->dynamic;
    if (!alike || slot->host != nullptr) runs.push_back({*slot, compress_hostlist(std::exchange(names, {}))});
  }
  return runs;
}

std::string node_line(const NodeRun& run) {
  const resolved::Shape& shape = run.first.shape();
  // A host that has yet to be surveyed has no shape.
  const int cores = shape.cpus() / std::max(1, shape.sockets() * shape.threads_per_core());
  Strings entries{"NodeName=" + run.hostlist,
                  fmt::format("CPUs={}", shape.cpus()),
                  fmt::format("Sockets={}", shape.sockets()),
                  fmt::format("CoresPerSocket={}", cores),
                  fmt::format("ThreadsPerCore={}", shape.threads_per_core()),
                  fmt::format("RealMemory={}", schedulable_memory_mib(shape))};
  if (run.first.host != nullptr) entries.insert(entries.begin() + 1, "NodeAddr=" + run.first.host->address());
  Strings gres;
  for (const auto& [type, count] : gpu_counts(shape)) gres.push_back(fmt::format("gpu:{}:{}", type, count));
  if (!gres.empty()) entries.push_back("Gres=" + join(gres, ","));
  if (run.first.dynamic) entries.emplace_back("State=CLOUD");
  return join(with_settings(entries, run.first.node_set()->config()), " ");
}

// The devices are named, because Slurm can detect GPUs only if it was built with NVIDIA's library.
Strings gres_lines(const NodeRun& run) {
  const resolved::Shape& shape = run.first.shape();
  Strings lines;
  const auto add = [&](const std::string& type, std::string_view key, const std::string& files) {
    lines.push_back(fmt::format("NodeName={} Name=gpu Type={} {}={}", run.hostlist, type, key, files));
  };
  for (const resolved::Gpu& gpu : shape.gpus()) {
    add(gpu.type(), gpu.files_size() > 1 ? "MultipleFiles" : "File", join(gpu.files(), ","));
  }
  if (const int count = shape.gpu_count(); lines.empty() && count > 0) {
    add(shape.gpu_type(), "File", count == 1 ? "/dev/nvidia0" : fmt::format("/dev/nvidia[0-{}]", count - 1));
  }
  return lines;
}

}  // namespace hostler::slurm
