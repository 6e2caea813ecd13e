#include "hardware/discovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <map>
#include <set>

#include "base/error.h"
#include "base/process.h"
#include "hardware/nvidia.h"
#include "hardware/shape.h"

namespace hostler {
namespace {

// Each line is "hardware:SECTION TEXT".
constexpr std::string_view kScript = R"sh(
(
  set +e +f
  export LC_ALL=C
  section() { sed "s/^/hardware:$1 /"; }
  # A process that is stuck in the driver cannot be killed and keeps its pipe open, so the reader has a limit too.
  ask_driver() {
    { timeout -s KILL 20 nvidia-smi "$1" 2>&1; printf '\nstatus %s\n' "$?"; } |
      timeout 25 sed -E -n "/^( {0,4}[^ ]| {8}(Current|Index|GPU Instance ID|Compute Instance ID) )/s/^/hardware:$2 /p"
  }
  uname -m | section architecture
  grep '^MemTotal:' /proc/meminfo | section memory
  getconf _NPROCESSORS_ONLN | section processors
  if cd /sys/devices/system/cpu; then
    grep -H . cpu[0-9]*/online cpu[0-9]*/topology/thread_siblings_list cpu[0-9]*/topology/core_siblings_list | section cpu
  fi
  cd /
  grep -lx 0x10de /sys/bus/pci/devices/*/vendor | while read -r vendor; do cat "${vendor%vendor}class"; done |
    section nvidia-pci
  if command -v nvidia-smi >/dev/null; then
    echo 'hardware:nvidia-smi found'
    details=$(ask_driver -q gpu-details)
    printf '%s\n' "$details"
    case $details in *'MIG Device'*)
      ask_driver -L gpu-list
      section mig-minors </proc/driver/nvidia-caps/mig-minors
    esac
  fi
  echo 'hardware:end here'
) </dev/null 2>/dev/null
)sh";

using Sections = std::map<std::string, Strings>;

[[noreturn]] void refuse(std::string_view what) {
  throw Error(ErrorKind::kFailed, fmt::format("cannot find out the machine's {}", what));
}

Sections sections_of(std::string_view output) {
  constexpr std::string_view kMark = "hardware:";
  Sections sections;
  for (const std::string& line : split(replace_all(output, "\r\n", "\n"), '\n')) {
    const size_t blank = line.find(' ');
    if (!line.starts_with(kMark) || blank == std::string::npos) continue;
    sections[line.substr(kMark.size(), blank - kMark.size())].push_back(line.substr(blank + 1));
  }
  return sections;
}

std::string only_line(const Strings& lines) { return lines.empty() ? "" : std::string(trim(lines.front())); }

int memory_mib(const Strings& lines) {
  const Strings words = split_nonempty(only_line(lines), ' ');
  const int64_t mib = words.size() == 3 ? parse_int(words[1]).value_or(0) / 1024 : 0;
  if (mib <= 0 || mib > INT_MAX) refuse("memory");
  return static_cast<int>(mib);
}

// A core or a socket is a set of CPUs, whatever its id: on Arm the ids repeat, or are -1. slurmd counts in the same
// way, and rounds down where cores differ, as with efficiency cores or a CPU that is offline.
void count_cpus(const Strings& lines, const Strings& processors, resolved::Shape& shape) {
  std::map<std::string, std::map<std::string, std::string>> cpus;
  for (const std::string& line : lines) {
    const size_t colon = line.find(':');
    const Strings path = split(line.substr(0, colon), '/');
    if (colon != std::string::npos) cpus[path.front()][path.back()] = trim(std::string_view(line).substr(colon + 1));
  }
  int64_t threads = 0;
  std::set<std::string> cores;
  std::set<std::string> sockets;
  for (auto& [name, files] : cpus) {
    if (files["online"] == "0" || files["thread_siblings_list"].empty()) continue;
    ++threads;
    cores.insert(files["thread_siblings_list"]);
    sockets.insert(files["core_siblings_list"]);
  }
  int64_t core_count = std::ssize(cores);
  // Some containers hide the topology.
  if (threads == 0) threads = core_count = parse_int(only_line(processors)).value_or(0);
  if (threads <= 0 || threads > UINT16_MAX) refuse("CPUs");
  shape.set_sockets(static_cast<int>(std::clamp<int64_t>(std::ssize(sockets), 1, core_count)));
  shape.set_threads_per_core(static_cast<int>(threads / core_count));
  shape.set_cpus(static_cast<int>(core_count / shape.sockets()) * shape.sockets() * shape.threads_per_core());
}

// Absent if it never ended.
std::optional<int64_t> exit_status(const Strings& lines) {
  constexpr std::string_view kStatus = "status ";
  if (lines.empty() || !lines.back().starts_with(kStatus)) return std::nullopt;
  const auto status = parse_int(trim(std::string_view(lines.back()).substr(kStatus.size())));
  constexpr int kKilled = 128 + 9;
  return status == kKilled ? std::nullopt : status;
}

void require_answer(const Strings& lines) {
  const auto status = exit_status(lines);
  if (!status) throw Error(ErrorKind::kFailed, "nvidia-smi does not answer");
  if (*status == 0) return;
  // Its complaint is among the lines of the report, if it got as far as one.
  const auto complaint = std::find_if(lines.begin(), lines.end() - 1, [](const std::string& line) {
    return !line.starts_with(' ') && !line.starts_with("==") && !line.starts_with("GPU ") &&
           line.find("  : ") == std::string::npos;
  });
  throw Error(ErrorKind::kFailed, complaint == lines.end() - 1
                                      ? fmt::format("nvidia-smi exited with status {}", *status)
                                      : "nvidia-smi says: " + printable(trim(*complaint).substr(0, 200)));
}

void find_gpus(Sections& sections, Hardware& hardware) {
  // NVIDIA's network cards and sound devices are of other classes.
  const auto cards = std::ranges::count_if(sections["nvidia-pci"], [](auto& type) { return type.starts_with("0x03"); });
  if (!sections.contains("nvidia-smi")) {
    if (cards > 0) hardware.warnings.push_back(counted(cards, "NVIDIA GPU") + " left out: nvidia-smi is not installed");
    return;
  }
  const nvidia::Listings listings{sections["gpu-details"], sections["gpu-list"], sections["mig-minors"]};
  // The driver's programs are on many a machine that has no GPU.
  constexpr int kNoDevices = 6;
  constexpr int kNoDriver = 9;
  const auto status = exit_status(listings.details);
  if (cards == 0 && (status == kNoDevices || status == kNoDriver)) return;
  require_answer(listings.details);
  if (!listings.list.empty()) require_answer(listings.list);

  const nvidia::Inventory inventory = nvidia::read_inventory(listings);
  hardware.warnings = inventory.warnings;
  resolved::Shape& shape = hardware.shape;
  shape.mutable_gpus()->Assign(inventory.gpus.begin(), inventory.gpus.end());
  shape.set_gpu_count(shape.gpus_size());
  if (gpu_counts(shape).size() == 1) shape.set_gpu_type(shape.gpus(0).type());
}

}  // namespace

std::string_view hardware_script() { return kScript; }

Hardware parse_hardware(std::string_view output) {
  Sections sections = sections_of(output);
  if (!sections.contains("end")) refuse("hardware: its report was cut short");
  Hardware hardware;
  resolved::Shape& shape = hardware.shape;
  shape.set_discovered(true);
  shape.set_architecture(replace_all(printable(only_line(sections["architecture"])), "aarch64", "arm64"));
  if (shape.architecture().empty()) refuse("architecture");
  shape.set_memory_mib(memory_mib(sections["memory"]));
  count_cpus(sections["cpu"], sections["processors"], shape);
  try {
    find_gpus(sections, hardware);
  } catch (const Error& error) {
    hardware.gpu_fault = printable(error.what());
  }
  return hardware;
}

Hardware measure_hardware(const std::string& path) {
  Strings argv{"sh", "-c", std::string(kScript)};
  if (!path.empty()) argv.back().insert(0, fmt::format("PATH={}:$PATH", shell_quote(path)));
  return parse_hardware(run_checked({.argv = argv, .timeout = 90s}));
}

}  // namespace hostler
