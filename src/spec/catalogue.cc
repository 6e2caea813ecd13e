#include "spec/catalogue.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>

namespace hostler {
namespace {

constexpr int kNever = INT_MAX;
constexpr int kMibPerGib = 1024;

struct Family {
  std::string_view name;
  // In vCPUs.
  int two_sockets_from = kNever;
  int four_sockets_from = kNever;
  int threads_per_core = 2;
  std::string_view architecture = "x86_64";
};

constexpr std::array<Family, 19> kFamilies{{
    {"a2"},
    {"a3", 208},
    {"a4", 224},
    {"a4x", 140, kNever, 1, "arm64"},
    {"c2", 60},
    {"c2d", 112},
    {"c3", 88, 176},
    {"c3d", 360},
    {"c4", 96, 144},
    {"c4a", kNever, kNever, 1, "arm64"},
    {"c4d", 384},
    {"e2"},
    {"g2"},
    {"g4"},
    {"h3", 88, kNever, 1},
    {"h4d", 192, kNever, 1},
    {"n1", 80},
    {"n2", 32},
    {"n2d", 80},
}};

// Types named by their count of vCPUs.
struct CpuSeries {
  std::string name;
  double gib_per_cpu;
  std::vector<int> sizes;
  // Sizes from this one on also come as "-lssd", with local disks.
  int local_ssd_from = kNever;
};

std::vector<CpuSeries> cpu_series() {
  const std::vector c2d{2, 4, 8, 16, 32, 56, 112};
  const std::vector c3{4, 8, 22, 44, 88, 176};
  const std::vector c3d{4, 8, 16, 30, 60, 90, 180, 360};
  const std::vector c4{2, 4, 8, 16, 24, 32, 48, 96, 144, 192, 288};
  const std::vector c4a{1, 2, 4, 8, 16, 32, 48, 64, 72};
  const std::vector c4d{2, 4, 8, 16, 32, 48, 64, 96, 192, 384};
  const std::vector n1{2, 4, 8, 16, 32, 64, 96};
  const std::vector n2{2, 4, 8, 16, 32, 48, 64, 80, 96, 128};
  const std::vector n2_to_96{2, 4, 8, 16, 32, 48, 64, 80, 96};
  const std::vector n2d{2, 4, 8, 16, 32, 48, 64, 80, 96, 128, 224};
  return {
      {"c2-standard", 4, {4, 8, 16, 30, 60}},
      {"c2d-highcpu", 2, c2d},
      {"c2d-standard", 4, c2d},
      {"c2d-highmem", 8, c2d},
      {"c3-highcpu", 2, c3},
      {"c3-standard", 4, c3, 4},
      {"c3-highmem", 8, c3},
      {"c3d-highcpu", 2, c3d},
      {"c3d-standard", 4, c3d, 8},
      {"c3d-highmem", 8, c3d, 8},
      {"c4-highcpu", 2, c4},
      {"c4-standard", 3.75, c4, 4},
      {"c4-highmem", 7.75, c4, 4},
      {"c4a-highcpu", 2, c4a},
      {"c4a-standard", 4, c4a, 4},
      {"c4a-highmem", 8, c4a, 4},
      {"c4d-highcpu", 1.875, c4d},
      {"c4d-standard", 3.875, c4d, 8},
      {"c4d-highmem", 7.875, c4d, 8},
      {"e2-highcpu", 1, {2, 4, 8, 16, 32}},
      {"e2-standard", 4, {2, 4, 8, 16, 32}},
      {"e2-highmem", 8, {2, 4, 8, 16}},
      {"g2-standard", 4, {4, 8, 12, 16, 24, 32, 48, 96}},
      {"g4-standard", 3.75, {6, 12, 24, 48, 96, 192, 384}},
      {"h3-standard", 4, {88}},
      {"h4d-standard", 3.75, {192}},
      {"h4d-highmem", 7.75, {192}, 192},
      {"n1-highcpu", 0.9, n1},
      {"n1-standard", 3.75, {1, 2, 4, 8, 16, 32, 64, 96}},
      {"n1-highmem", 6.5, n1},
      {"n1-megamem", 1433.6 / 96, {96}},
      {"n1-ultramem", 24.025, {40, 80, 160}},
      {"n2-highcpu", 1, n2_to_96},
      {"n2-standard", 4, n2},
      {"n2-highmem", 8, n2},
      {"n2d-highcpu", 1, n2d},
      {"n2d-standard", 4, n2d},
      {"n2d-highmem", 8, n2_to_96},
  };
}

int memory_mib(const CpuSeries& series, int cpus) {
  double gib = series.gib_per_cpu * cpus;
  if (series.name == "c3d-highcpu") gib -= std::floor(cpus / 30.0);
  if (series.name == "n2-highmem") gib = std::min(gib, 864.0);
  // Only N1 is sold in fractions of a GiB.
  if (!series.name.starts_with("n1-")) gib = std::floor(gib);
  return static_cast<int>(std::lround(gib * kMibPerGib));
}

// Types named by their count of GPUs.
struct GpuSeries {
  std::string name;
  std::string gpu_type;
  int cpus_per_gpu;
  int gib_per_gpu;
  std::vector<int> counts;
  std::vector<std::string> suffixes = {""};
};

std::vector<GpuSeries> gpu_series() {
  return {
      {"a2-highgpu", "a100", 12, 85, {1, 2, 4, 8}},
      {"a2-megagpu", "a100", 6, 85, {16}},
      {"a2-ultragpu", "a100", 12, 170, {1, 2, 4, 8}},
      {"a3-edgegpu", "h100", 26, 234, {8}, {"", "-nolssd"}},
      {"a3-highgpu", "h100", 26, 234, {1, 2, 4, 8}},
      {"a3-megagpu", "h100", 26, 234, {8}},
      {"a3-ultragpu", "h200", 28, 369, {8}, {"", "-nolssd"}},
      {"a4-highgpu", "b200", 28, 496, {8}},
      {"a4x-highgpu", "gb200", 35, 221, {4}},
      {"a4x-maxgpu", "gb300", 36, 240, {4}, {"-metal"}},
  };
}

// Bare metal and shared cores follow no rule.
struct Exception {
  std::string_view series;
  std::string_view size;
  int cpus;
  int gib;
};

constexpr std::array<Exception, 14> kExceptions{{
    {"c3-highcpu", "192-metal", 192, 512},
    {"c3-standard", "192-metal", 192, 768},
    {"c3-highmem", "192-metal", 192, 1536},
    {"c4-standard", "288-metal", 288, 1080},
    {"c4-standard", "288-lssd-metal", 288, 1080},
    {"c4-highmem", "288-metal", 288, 2232},
    {"c4-highmem", "288-lssd-metal", 288, 2232},
    {"c4a-highmem", "96-metal", 96, 768},
    {"c4d-highcpu", "384-metal", 384, 768},
    {"c4d-standard", "384-metal", 384, 1536},
    {"c4d-highmem", "384-metal", 384, 3072},
    {"e2-micro", "", 2, 1},
    {"e2-small", "", 2, 2},
    {"e2-medium", "", 2, 4},
}};

resolved::Shape series_shape(std::string_view series, int cpus, int memory_mib) {
  resolved::Shape shape = family_shape(series.substr(0, series.find('-')), cpus, memory_mib);
  if (series == "n2d-highmem" && cpus >= 32) shape.set_sockets(2);
  return shape;
}

std::vector<MachineType> build_catalogue() {
  std::vector<MachineType> types;
  for (const CpuSeries& series : cpu_series()) {
    for (const int cpus : series.sizes) {
      const resolved::Shape shape = series_shape(series.name, cpus, memory_mib(series, cpus));
      types.push_back({series.name, std::to_string(cpus), shape});
      if (cpus >= series.local_ssd_from) types.push_back({series.name, std::to_string(cpus) + "-lssd", shape});
    }
  }
  for (const GpuSeries& series : gpu_series()) {
    for (const int count : series.counts) {
      auto shape = series_shape(series.name, count * series.cpus_per_gpu, count * series.gib_per_gpu * kMibPerGib);
      shape.set_gpu_type(series.gpu_type);
      shape.set_gpu_count(count);
      for (const std::string& suffix : series.suffixes) {
        types.push_back({series.name, std::to_string(count) + "g" + suffix, shape});
      }
    }
  }
  for (const auto& [series, size, cpus, gib] : kExceptions) {
    types.push_back({std::string(series), std::string(size), series_shape(series, cpus, gib * kMibPerGib)});
  }
  return types;
}

}  // namespace

const std::vector<MachineType>& machine_catalogue() {
  static const std::vector<MachineType> types = build_catalogue();
  return types;
}

resolved::Shape family_shape(std::string_view family, int cpus, int memory_mib) {
  const Family& rules = *std::ranges::find(kFamilies, family, &Family::name);
  const int threads = std::min(cpus, rules.threads_per_core);
  const int sockets = cpus >= rules.four_sockets_from ? 4 : cpus >= rules.two_sockets_from ? 2 : 1;
  resolved::Shape shape;
  shape.set_cpus(cpus);
  shape.set_threads_per_core(threads);
  // Slurm needs the same whole number of cores in each socket.
  shape.set_sockets(cpus % (sockets * threads) == 0 ? sockets : 1);
  shape.set_memory_mib(memory_mib);
  shape.set_architecture(std::string(rules.architecture));
  if (family == "g2") {
    shape.set_gpu_type("l4");
    shape.set_gpu_count(cpus % 12 == 0 ? cpus / 12 : 1);
  } else if (family == "g4") {
    // The small sizes have a slice of a GPU, which Slurm counts as one.
    shape.set_gpu_type("rtx-pro-6000");
    shape.set_gpu_count(std::max(1, cpus / 48));
  }
  return shape;
}

}  // namespace hostler
