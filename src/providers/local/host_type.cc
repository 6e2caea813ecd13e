#include "providers/local/host_type.h"

#include <fmt/core.h>

#include <set>

#include "base/caller.h"
#include "base/error.h"
#include "hardware/shape.h"

namespace hostler::local {
namespace {

constexpr const char* kMemoryDevice = "/dev/nvidia-uvm";

std::vector<resolved::MachineGroup*> groups_of_host_type(resolved::Cluster& cluster) {
  std::vector groups{cluster.mutable_controller(), cluster.mutable_login()};
  for (resolved::MachineGroup& set : *cluster.mutable_node_sets()) groups.push_back(&set);
  std::erase_if(groups, [](const resolved::MachineGroup* group) { return !group->shape().discovered(); });
  return groups;
}

void require_gpus(const Hardware& hardware, const fs::path& root) {
  if (!hardware.gpu_fault.empty()) {
    throw Error(ErrorKind::kFailed, "this machine's GPUs cannot be listed: " + hardware.gpu_fault,
                "Mend the driver until `nvidia-smi` works, or name another machine type than host.");
  }
  for (const resolved::Gpu& gpu : hardware.shape.gpus()) {
    for (const fs::path file : gpu.files()) {
      if (fs::exists(root / file.relative_path())) continue;
      throw Error(ErrorKind::kFailed, fmt::format("nvidia-smi lists a GPU, and {} is missing", file.string()),
                  "`sudo nvidia-smi` makes the driver's devices.");
    }
  }
}

}  // namespace

Survey fit_host_type(resolved::Cluster& wanted, const resolved::Cluster* before, const Hardware& hardware,
                     const fs::path& root) {
  require_gpus(hardware, root);
  resolved::Cluster earlier = before != nullptr ? *before : resolved::Cluster();
  const auto known = groups_of_host_type(earlier);
  const resolved::Shape& shape = known.empty() ? hardware.shape : settled_shape(known.front()->shape(), hardware.shape);
  int machines = 0;
  for (resolved::MachineGroup* group : groups_of_host_type(wanted)) {
    *group->mutable_shape() = shape;
    const bool computes = group != &wanted.controller() && group != &wanted.login();
    if (computes) machines += group->static_count() + group->dynamic_count();
  }

  Survey survey{.warnings = hardware.warnings};
  if (machines > 1) {
    survey.warnings.push_back(fmt::format(
        "{} nodes of the type host each offer all of this machine, so their jobs compete for it", machines));
  }
  if (shape.gpu_count() > 0 && !fs::exists(root / fs::path(kMemoryDevice).relative_path())) {
    survey.warnings.push_back(fmt::format(
        "CUDA needs {}, which no node can make: run `nvidia-modprobe -u -c 0` before you deploy", kMemoryDevice));
  }
  return survey;
}

Survey survey_host_type(resolved::Cluster& wanted, const resolved::Cluster* before) {
  if (groups_of_host_type(wanted).empty()) return {};
  return fit_host_type(wanted, before, measure_hardware(current_caller().variable("PATH").value_or("")));
}

Strings gpu_devices(const resolved::Cluster& cluster) {
  std::set<std::string> devices;
  const auto add_from = [&](const resolved::MachineGroup& group) {
    for (const resolved::Gpu& gpu : group.shape().gpus()) devices.insert(gpu.files().begin(), gpu.files().end());
  };
  add_from(cluster.login());
  std::ranges::for_each(cluster.node_sets(), add_from);
  if (!devices.empty()) devices.insert({"/dev/nvidiactl", kMemoryDevice, "/dev/nvidia-uvm-tools"});
  return {devices.begin(), devices.end()};
}

}  // namespace hostler::local
