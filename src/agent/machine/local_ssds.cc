#include "agent/machine/local_ssds.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/process.h"

namespace hostler::agent {
namespace {

constexpr const char* kArray = "/dev/md/hostler-ssd";

// Only that status says that nothing is on it.
bool is_blank(const std::string& device) {
  return run({.argv = {"blkid", "-p", device}}).exit_description == "exited with status 2";
}

// The array that the kernel has put together again after a reboot, under a name of its choice.
std::optional<std::string> array_with(const fs::path& disk) {
  std::error_code missing;
  const fs::path holders = "/sys/class/block" / fs::canonical(disk).filename() / "holders";
  const fs::directory_iterator holder(holders, missing);
  if (holder == fs::directory_iterator()) return std::nullopt;
  return "/dev" / holder->path().filename();
}

std::string stripe(const Strings& disks) {
  if (const auto array = array_with(disks.front())) return *array;
  if (!find_program("mdadm")) throw Error(ErrorKind::kFailed, "cannot stripe the local SSDs: the image has no mdadm");
  Strings command{"mdadm", "--assemble", kArray};
  if (std::ranges::all_of(disks, is_blank)) {
    command = {"mdadm", "--create", kArray, "--run", "--level=0", fmt::format("--raid-devices={}", disks.size())};
  }
  command.insert(command.end(), disks.begin(), disks.end());
  run_checked({.argv = command});
  return kArray;
}

}  // namespace

Strings find_local_ssds(const fs::path& folder) {
  Strings disks;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) {
    const std::string name = entry.path().filename();
    for (const std::string_view prefix : {"google-local-nvme-ssd-", "google-local-ssd-"}) {
      if (name.starts_with(prefix) && parse_int(name.substr(prefix.size()))) disks.push_back(entry.path());
    }
  }
  std::ranges::sort(disks);
  return disks;
}

std::string prepare_local_ssds(const std::string& fs_type) {
  const Strings disks = find_local_ssds("/dev/disk/by-id");
  if (disks.empty()) return {};
  std::string device = disks.size() == 1 ? disks.front() : stripe(disks);
  if (is_blank(device)) run_checked({.argv = {"mkfs." + fs_type, "-q", device}, .timeout = 15min});
  return device;
}

}  // namespace hostler::agent
