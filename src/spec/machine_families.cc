#include "spec/machine_families.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "spec/cloud_names.h"
#include "spec/names.h"

namespace hostler {
namespace {

constexpr const char* kImageProject = "schedmd-slurm-public";

constexpr std::array<MachineFamily, 9> kFamilies{{
    {"h4d-", 0, kLargestMtu, "falcon", 1},
    {"a3-highgpu-8g", 4, 8244},
    {"a3-edgegpu-", 4, 8244},
    {"a3-megagpu-", 8, 8244},
    {"a3-ultragpu-", 1, kLargestMtu, "roce", 8},
    {"a4-", 1, kLargestMtu, "roce", 8},
    {"a4x-highgpu-", 1, kLargestMtu, "roce", 4},
    {"a4x-maxgpu-", 1, kLargestMtu, "roce-metal", 8},
    {""},
}};

struct ImageSeries {
  std::string_view prefix;
  std::string_view slurm_release;
  bool for_arm;
  bool for_x86;
};

// The usual ones come first.
constexpr std::array<ImageSeries, 4> kSeries{{{"slurm-gcp-6-12-", "25.11", false, true},
                                              {"slurm-gcp-6-11-", "25.11", true, false},
                                              {"slurm-gcp-6-10-", "25.05", true, true},
                                              {"slurm-gcp-6-13-", "26.05", true, true}}};

bool starts_with_any(std::string_view type, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return type.starts_with(prefix); });
}

bool takes_only_hyperdisk(std::string_view type) {
  return starts_with_any(
             type, {"h4d-", "c4-", "c4a-", "c4d-", "n4-", "n4a-", "n4d-", "g4-", "a3-ultragpu-", "a4-", "a4x-"}) ||
         type.ends_with("-metal");
}

bool is_third_generation(std::string_view type) { return starts_with_any(type, {"c3-", "c3d-", "h3-", "a3-"}); }

}  // namespace

const MachineFamily& family_of(std::string_view machine_type) {
  return *std::ranges::find_if(kFamilies,
                               [&](const MachineFamily& family) { return machine_type.starts_with(family.prefix); });
}

bool needs_gvnic(std::string_view machine_type) {
  return takes_only_hyperdisk(machine_type) || is_third_generation(machine_type) || machine_type.starts_with("t2a-");
}

std::string default_disk_type(std::string_view machine_type) {
  return takes_only_hyperdisk(machine_type) ? "hyperdisk-balanced" : "pd-balanced";
}

bool takes_disk(std::string_view machine_type, std::string_view disk_type) {
  if (takes_only_hyperdisk(machine_type)) return !disk_type.starts_with("pd-");
  if (disk_type == "pd-standard") return !is_third_generation(machine_type);
  return disk_type != "pd-ssd" || !machine_type.starts_with("h3-");
}

std::string accelerator_type(std::string_view gpu_type) {
  const bool tesla = starts_with_any(gpu_type, {"k80", "p4", "p100", "t4", "v100", "a100"});
  return fmt::format("nvidia-{}{}", tesla ? "tesla-" : "", gpu_type);
}

std::string default_image(const resolved::MachineGroup& group, std::string_view slurm_release) {
  const bool arm = group.shape().architecture() == "arm64";
  const ImageSeries& series = *std::ranges::find_if(kSeries, [&](const ImageSeries& one) {
    return (slurm_release.empty() || one.slurm_release == slurm_release) && (arm ? one.for_arm : one.for_x86);
  });
  const char* system = arm                                                            ? "ubuntu-2404-lts-arm64"
                       : starts_with_any(group.machine_type(), {"a3-", "a4-", "g4-"}) ? "ubuntu-2204-lts-nvidia-570"
                                                                                      : "hpc-rocky-linux-9";
  return global_path(kImageProject, "images", fmt::format("family/{}{}", series.prefix, system));
}

std::string slurm_release_of(std::string_view image) {
  for (const ImageSeries& series : kSeries) {
    if (last_name(image).starts_with(series.prefix)) return std::string(series.slurm_release);
  }
  return {};
}

}  // namespace hostler
