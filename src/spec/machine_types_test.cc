#include "spec/machine_types.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "spec/catalogue.h"

namespace hostler {
namespace {

using testing::HasSubstr;

// "CPUS SOCKETS THREADS MIB ARCHITECTURE GPUS", or the reason for refusing.
std::string outcome(std::string_view machine_type, std::string_view gpus = "") {
  try {
    const resolved::Shape shape = gpus.empty() ? shape_of(machine_type) : with_gpus(shape_of(machine_type), gpus);
    return fmt::format("{} {} {} {} {} {}:{}", shape.cpus(), shape.sockets(), shape.threads_per_core(),
                       shape.memory_mib(), shape.architecture(), shape.gpu_type(), shape.gpu_count());
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::kInvalid);
    return error.what();
  }
}

TEST(MachineTypes, GiveShapes) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"n1-standard-1", "1 1 1 3840 x86_64 :0"},
      {"N2-Standard-32", "32 2 2 131072 x86_64 :0"},
      {"zones/us-east1-b/machineTypes/c4-standard-2", "2 1 2 7168 x86_64 :0"},
      {"c3-highmem-176", "176 4 2 1441792 x86_64 :0"},
      {"c4a-standard-8-lssd", "8 1 1 32768 arm64 :0"},
      {"e2-micro", "2 1 2 1024 x86_64 :0"},
      {"a2-highgpu-4g", "48 1 2 348160 x86_64 a100:4"},
      {"a4x-highgpu-4g", "140 2 1 905216 arm64 gb200:4"},
      {"g2-standard-32", "32 1 2 131072 x86_64 l4:1"},
      {"custom-4-8192", "4 1 2 8192 x86_64 :0"},
      {"custom-82-98304", "82 1 2 98304 x86_64 :0"},
      {"n2-custom-2-65536-ext", "2 1 2 65536 x86_64 :0"},
      {"g2-custom-24-102400", "24 1 2 102400 x86_64 l4:2"},
  };
  for (const auto& [name, shape] : cases) EXPECT_EQ(outcome(name), shape) << name;
}

TEST(MachineTypes, RefusalsSayWhatExists) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"c2-standard-7", "c2-standard comes in the sizes 4, 8, 16, 30, 60"},
      {"n2-standrad-8", "did you mean \"n2-standard-8\"?"},
      {"e2-mikro", "did you mean \"e2-micro\"?"},
      {"n2-big-8", "the n2 family has n2-highcpu, n2-highmem, n2-standard"},
      {"m5.large", "the families are a2, a3,"},
      {"", "there is no machine type"},
      {"custom-3-4096", "1 vCPU, or an even number"},
      {"n2-custom-2-65536", "1024 to 16384 MiB of memory, in steps of 256; add -ext"},
      {"n2-custom-2-4000", "in steps of 256"},
      {"n2-custom-8", "FAMILY-custom-VCPUS-MIB"},
      {"n2-custom-99999999999999999999-1", "FAMILY-custom-VCPUS-MIB"},
      {"e2-custom-2-4096-ext", "no extended memory"},
      {"c2-custom-4-8192", "only the families"},
  };
  for (const auto& [name, reason] : cases) EXPECT_THAT(outcome(name), HasSubstr(reason)) << name;
}

TEST(MachineTypes, EverySocketHasWholeCores) {
  ASSERT_FALSE(machine_catalogue().empty());
  for (const MachineType& type : machine_catalogue()) {
    EXPECT_EQ(type.shape.cpus() % (type.shape.sockets() * type.shape.threads_per_core()), 0) << type.name();
  }
}

TEST(MachineTypes, TakeGpus) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"n1-standard-8", "p100:2", "x86_64 p100:2"},
      {"n1-standard-8", "nvidia-tesla-p100:2", "x86_64 p100:2"},
      {"n1-standard-8", "T4", "x86_64 t4:1"},
      {"a3-megagpu-8g", "nvidia-h100-mega-80gb:8", "x86_64 h100:8"},
      {"a2-highgpu-4g", "a100", "x86_64 a100:4"},
      {"a2-highgpu-4g", "a100:2", "has its own GPUs, a100:4"},
      {"a2-highgpu-4g", "v100:4", "has its own GPUs, a100:4"},
      {"n1-standard-8", "p100:0", "1 to 16 GPUs"},
      {"n1-standard-8", "p100:17", "1 to 16 GPUs"},
      {"n1-standard-8", "2", "is not TYPE:COUNT"},
      {"n1-standard-8", "gpu:p100:2", "is not TYPE:COUNT"},
      {"n1-standard-8", "p100\nx:1", "is not TYPE:COUNT"},
  };
  for (const auto& [name, gpus, expected] : cases) EXPECT_THAT(outcome(name, gpus), HasSubstr(expected)) << gpus;
}

}  // namespace
}  // namespace hostler
