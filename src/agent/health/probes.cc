#include "agent/health/probes.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <set>

#include "agent/health/gpu_probes.h"
#include "agent/health/results.h"
#include "base/health_checks.h"
#include "base/machine_layout.h"

namespace hostler::agent {
namespace {

using When = model::HealthScript::When;

// By "DEVICE port N", such as "ACTIVE" or "DOWN".
std::map<std::string, std::string> port_states(const fs::path& devices) {
  std::map<std::string, std::string> states;
  std::error_code missing;
  for (const auto& device : fs::directory_iterator(devices, missing)) {
    for (const auto& port : fs::directory_iterator(device.path() / "ports", missing)) {
      // "4: ACTIVE"
      const std::string state = read_file_if_present(port.path() / "state").value_or("");
      states[device.path().filename().string() + " port " + port.path().filename().string()] =
          trim(state.substr(state.find(':') + 1));
    }
  }
  return states;
}

// A host may have ports without a cable, so there only a link that has been up counts.
rpc::HealthReport probe_rdma(const rpc::HealthOrders& orders, const ProbeSite& site) {
  std::map<std::string, std::string> states = port_states(site.rdma_devices);
  const fs::path file = site.memory / fmt::format("links-{}", orders.resume_time());
  const Strings known = split_nonempty(read_file_if_present(file).value_or(""), '\n');
  std::set<std::string> wanted(known.begin(), known.end());
  for (const auto& [port, state] : states) {
    if (state == "ACTIVE" || orders.settings().rdma()) wanted.insert(port);
  }
  if (wanted.size() != known.size()) write_file(file, join(wanted, "\n"));
  if (wanted.empty()) {
    return not_run(checks::kRdma, states.empty() ? "no driver shows an RDMA device" : "no link has been up");
  }
  for (const std::string& port : wanted) {
    if (!states.contains(port)) return verdict(checks::kRdma, port + " is gone");
    if (states[port] != "ACTIVE") return verdict(checks::kRdma, port + " is " + lower(states[port]));
  }
  return verdict(checks::kRdma, "");
}

// Unlike stat, this is never answered from the client's cache.
rpc::HealthReport probe_mount(const std::string& path) {
  struct statvfs ignored{};
  if (statvfs(path.c_str(), &ignored) == 0 || errno == EACCES) return verdict(checks::kMounts, "");
  // An update has added it, and the machine is waiting to be rebuilt.
  if (errno == ENOENT) return not_run(checks::kMounts, path + " is not on this machine yet");
  return verdict(checks::kMounts, fmt::format("{}: {}", path, std::generic_category().message(errno)));
}

rpc::HealthReport probe_disks() {
  constexpr uint64_t kEnoughBytes = 256UL << 20;
  for (const char* path : {"/", "/tmp", "/var/spool", layout::kLogs}) {
    struct statvfs disk{};
    if (statvfs(path, &disk) != 0 || (disk.f_flag & ST_RDONLY) != 0) continue;
    const uint64_t free = disk.f_bavail * disk.f_frsize;
    if (free < std::min(kEnoughBytes, disk.f_blocks * disk.f_frsize / 50)) {
      return verdict(checks::kDisk, fmt::format("the disk of {} is full: {} MiB free", path, free >> 20));
    }
    if (disk.f_files > 0 && disk.f_favail == 0) {
      return verdict(checks::kDisk, fmt::format("the disk of {} has no inode free", path));
    }
  }
  return verdict(checks::kDisk, "");
}

rpc::HealthReport probe_script(const std::string& name, const Command& command) {
  const RunResult result = run(command);
  // The shell's status for a command that it does not find.
  if (result.exit_description == "exited with status 127") return not_run(name, complaint(result));
  return verdict(name, result.ok ? "" : complaint(result));
}

bool has_rdma(const rpc::HealthOrders& orders, const ProbeSite& site) {
  // A sandbox sees the devices of the machine that it runs on, and cannot use them.
  if (fs::exists(layout::kSimulatedHost)) return false;
  return orders.settings().rdma() || fs::exists(site.rdma_devices);
}

}  // namespace

bool has_delicate_hardware(const rpc::HealthOrders& orders, const ProbeSite& site) {
  return orders.gpus() > 0 || has_rdma(orders, site);
}

std::vector<Probe> quick_probes(const rpc::HealthOrders& orders, const ProbeSite& site, bool starting) {
  std::vector<Probe> probes;
  if (!orders.settings().standard_checks()) return probes;
  if (orders.gpus() > 0) {
    probes.push_back({checks::kGpuCount, "nvidia-smi", [orders] { return probe_gpus(orders); }});
    probes.push_back(
        {checks::kGpuXid, "the kernel's log", [orders, site] { return probe_xids(orders, site.kernel_log); }});
  }
  if (orders.gpus() > 0 && !find_program("dcgmi")) {
    probes.push_back({checks::kDcgm, "dcgmi", [] { return not_run(checks::kDcgm, "dcgmi is not installed"); }});
  }
  // Stand-in GPUs have no links.
  if (orders.gpus() > 1 && orders.nvidia_smi().empty()) {
    probes.push_back({checks::kNvlink, "nvidia-smi", [orders] { return probe_nvlink(orders); }});
  }
  if (has_rdma(orders, site)) {
    const Duration patience = starting ? orders.settings().timeout_seconds() * 900ms : 0ms;
    probes.push_back({checks::kRdma, "the RDMA driver", [orders, site, patience] {
                        poll_until(patience,
                                   [&] { return checks::first_failure(probe_rdma(orders, site)) == nullptr; });
                        return probe_rdma(orders, site);
                      }});
  }
  for (const std::string& path : orders.shared_mounts()) {
    probes.push_back({checks::kMounts, path, [path] { return probe_mount(path); }});
  }
  probes.push_back({checks::kDisk, "a disk", probe_disks});
  return probes;
}

std::vector<Probe> slow_probes(const rpc::HealthOrders& orders, const ProbeSite& site, When when,
                               const std::string& job) {
  std::vector<Probe> probes;
  const bool wants_dcgm = when != model::HealthScript::PERIODIC && orders.nvidia_smi().empty();
  if (orders.settings().standard_checks() && orders.gpus() > 0 && wants_dcgm && find_program("dcgmi")) {
    probes.push_back(
        {checks::kDcgm, "dcgmi", [orders, site] { return probe_dcgm(orders, site.memory / "dcgm.lock"); }});
  }
  for (const model::HealthScript& script : orders.settings().scripts()) {
    const bool due =
        script.when() == when || script.when() == model::HealthScript::ALWAYS || when == model::HealthScript::ALWAYS;
    if (!due) continue;
    Command command{.argv = {site.scripts / script.name()},
                    .env = {"HOME=/root", "SLURMD_NODENAME=" + orders.node()},
                    .timeout = orders.settings().timeout_seconds() * 1s};
    if (!job.empty()) command.env.push_back("SLURM_JOB_ID=" + job);
    probes.push_back(
        {script.name(), "the script", [name = script.name(), command] { return probe_script(name, command); }});
  }
  return probes;
}

}  // namespace hostler::agent
