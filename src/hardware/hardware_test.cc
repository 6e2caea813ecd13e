#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/process.h"
#include "hardware/discovery.h"
#include "hardware/nvidia.h"
#include "hardware/shape.h"

namespace hostler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

std::string section(const std::string& name, const std::string& text) {
  std::string lines;
  for (const std::string& line : split_nonempty(text, '\n')) lines += fmt::format("hardware:{} {}\n", name, line);
  return lines;
}

// What the script prints, with these sections besides.
std::string report(const std::string& sections) {
  return "Welcome to the lab\n" + section("architecture", "aarch64") + section("memory", "MemTotal:   16384000 kB") +
         section("processors", "3") + sections + section("end", "here");
}

// Each socket is the numbers of threads of its cores.
std::string topology(const std::vector<std::vector<int>>& sockets) {
  std::string lines;
  int cpu = 0;
  for (const std::vector<int>& cores : sockets) {
    const int first_of_socket = cpu;
    for (const int threads : cores) {
      for (const int first = cpu; cpu < first + threads; ++cpu) {
        lines += fmt::format("cpu{0}/topology/thread_siblings_list:{1}-\ncpu{0}/topology/core_siblings_list:{2}-\n",
                             cpu, first, first_of_socket);
      }
    }
  }
  return section("cpu", lines);
}

std::string cpus_of(const std::string& sections) {
  const resolved::Shape shape = parse_hardware(report(sections)).shape;
  return fmt::format("{} = {}s {}t", shape.cpus(), shape.sockets(), shape.threads_per_core());
}

std::string driver(const std::string& details, int status = 0) {
  return section("nvidia-smi", "found") + section("gpu-details", fmt::format("{}\nstatus {}", details, status));
}

std::string card(const std::string& minor, const std::string& more = {}) {
  return fmt::format("GPU 0:{0}\n    Product Name : Tesla T4\n    GPU UUID : GPU-{0}\n    Minor Number : {0}\n{1}",
                     minor, more);
}

Strings gpus_of(const resolved::Shape& shape) {
  Strings gpus;
  for (const resolved::Gpu& gpu : shape.gpus()) gpus.push_back(gpu.type() + " " + join(gpu.files(), ","));
  return gpus;
}

// The real script, on this machine, with the stand-in driver.
Hardware measured_with(const std::string& listing) {
  const TemporaryFolder folder;
  fs::copy_file("tests/e2e/inputs/nvidia-smi", folder.path() / "nvidia-smi");
  write_file(folder.path() / "nvidia-smi.txt", listing);
  return measure_hardware(folder.path());
}

TEST(Discovery, AgreesWithSlurmdAboutThisMachine) {
  const resolved::Shape shape = measured_with("").shape;
  const std::string slurmd = run_checked({.argv = {"slurmd", "-C"}});
  EXPECT_THAT(slurmd, HasSubstr(fmt::format(" RealMemory={}", shape.memory_mib())));
  const auto figure = [&](const std::string& key) { return std::stoi(slurmd.substr(slurmd.find(key) + key.size())); };
  EXPECT_GE(shape.cpus(), figure("Boards=") * figure("PerBoard=") * figure("PerSocket=") * figure("PerCore="));
  EXPECT_EQ(shape.sockets(), figure("Boards=") * figure("PerBoard="));
}

TEST(Discovery, CountsCpusAsSlurmdDoes) {
  EXPECT_EQ(cpus_of(topology({{2, 2}, {2, 2}})), "8 = 2s 2t");
  // Performance and efficiency cores; then sockets that differ.
  EXPECT_EQ(cpus_of(topology({{2, 2, 1, 1, 1}})), "5 = 1s 1t");
  EXPECT_EQ(cpus_of(topology({{2, 2, 2}, {2, 2}})), "8 = 2s 2t");
  EXPECT_EQ(cpus_of(topology({{1, 1, 1, 1}}) + section("cpu", "cpu2/online:1\ncpu3/online:0")), "3 = 1s 1t");
  EXPECT_EQ(cpus_of(""), "3 = 1s 1t");
  EXPECT_EQ(parse_hardware(report("")).shape.architecture(), "arm64");
}

TEST(Discovery, NeverClaimsMoreCpusThanThereAre) {
  EXPECT_TRUE(rc::check([] {
    const auto cores = rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(1, 5)));
    const auto sockets =
        *rc::gen::resize(6, rc::gen::nonEmpty(rc::gen::container<std::vector<std::vector<int>>>(cores)));
    int threads = 0;
    for (const std::vector<int>& socket : sockets) {
      for (const int count : socket) threads += count;
    }
    const resolved::Shape shape = parse_hardware(report(topology(sockets))).shape;
    RC_ASSERT(shape.sockets() == std::ssize(sockets));
    RC_ASSERT(shape.cpus() > 0 && shape.cpus() <= threads);
    RC_ASSERT(shape.cpus() % (shape.sockets() * shape.threads_per_core()) == 0);
  }));
}

TEST(Discovery, ListsMixedGpusAndMigInstancesByMinorNumber) {
  const Hardware hardware = measured_with(
      "10 NVIDIA GeForce RTX 4090\n2 Tesla P100-PCIE-16GB\n3 NVIDIA A30\n1 NVIDIA A100-SXM4-40GB\n"
      "mig 3g.20gb 2 0\nmig 1g.5gb+me 9 0\n");
  EXPECT_EQ(hardware.gpu_fault, "");
  EXPECT_THAT(gpus_of(hardware.shape),
              ElementsAre("a100_3g.20gb /dev/nvidia1,/dev/nvidia-caps/nvidia-cap156,/dev/nvidia-caps/nvidia-cap157",
                          "a100_1g.5gb.me /dev/nvidia1,/dev/nvidia-caps/nvidia-cap219,/dev/nvidia-caps/nvidia-cap220",
                          "p100 /dev/nvidia2", "a30 /dev/nvidia3", "rtx_4090 /dev/nvidia10"));
  EXPECT_EQ(hardware.shape.gpu_count(), 5);
  EXPECT_EQ(hardware.shape.gpu_type(), "");
  EXPECT_TRUE(has_gpu_type(hardware.shape, "A100"));
  EXPECT_TRUE(has_gpu_type(hardware.shape, "a100_3g.20gb"));
  EXPECT_FALSE(has_gpu_type(hardware.shape, "rtx"));
}

TEST(Discovery, TakesMigDevicesFromTheDriversTable) {
  const std::string mig = "    MIG Mode\n        Current : Enabled\n    Driver Model\n        Current : N/A\n";
  const std::string instance =
      "    MIG Device\n        Index : 0\n        GPU Instance ID : 1\n        Compute Instance ID : 0";
  const std::string listed =
      driver("Attached GPUs : 2\n" + card("0", mig) + card("1", mig + instance)) +
      section("gpu-list", "GPU 1: T4 (UUID: GPU-1)\n  MIG 1g.5gb Device 0: (UUID: MIG-7)\nstatus 0");
  const Hardware hardware =
      parse_hardware(report(listed + section("mig-minors", "config 1\ngpu1/gi1/access 50\ngpu1/gi1/ci0/access 60")));
  EXPECT_THAT(gpus_of(hardware.shape),
              ElementsAre("t4_1g.5gb /dev/nvidia1,/dev/nvidia-caps/nvidia-cap50,/dev/nvidia-caps/nvidia-cap60"));
  EXPECT_THAT(hardware.warnings, ElementsAre(HasSubstr("/dev/nvidia0 is left out: it is in MIG mode")));
  EXPECT_THAT(parse_hardware(report(listed + section("mig-minors", "config 1"))).gpu_fault,
              HasSubstr("gpu1/gi1/access"));
}

TEST(Discovery, TellsADriverThatFailsFromAMachineWithoutGpus) {
  const std::string on_the_bus = section("nvidia-pci", "0x030200\n0x040300");
  const std::vector<std::pair<std::string, std::string>> cases{
      {driver("No devices were found", 6), ""},
      {driver("NVIDIA-SMI has failed", 9), ""},
      {on_the_bus + driver("NVIDIA-SMI has failed", 9), "nvidia-smi says: NVIDIA-SMI has failed"},
      {driver("Attached GPUs    : 2\n" + card("0") + "Unable to determine the device handle for GPU1: Unknown Error",
              15),
       "nvidia-smi says: Unable to determine the device handle for GPU1: Unknown Error"},
      {driver("", 139), "nvidia-smi exited with status 139"},
      {driver("", 137), "nvidia-smi does not answer"},
      {section("nvidia-smi", "found"), "nvidia-smi does not answer"},
      {driver("Attached GPUs : 2\n" + card("0")), "nvidia-smi counts 2 GPUs and describes 1"},
      {driver("Attached GPUs : 1\n" + card("N/A")), "nvidia-smi gives no minor number for the GPU at 0:N/A"},
      {driver("Attached GPUs : 2\n" + card("0") + card("0")), "nvidia-smi gives two GPUs the minor number 0"},
  };
  for (const auto& [sections, fault] : cases) {
    const Hardware hardware = parse_hardware(report(sections));
    EXPECT_EQ(hardware.gpu_fault, fault);
    EXPECT_EQ(hardware.shape.gpu_count(), 0);
  }
  EXPECT_THAT(parse_hardware(report(on_the_bus)).warnings,
              ElementsAre("1 NVIDIA GPU left out: nvidia-smi is not installed"));
  EXPECT_EQ(measured_with("fail Driver/library version mismatch").gpu_fault,
            "nvidia-smi says: Driver/library version mismatch");
}

TEST(Discovery, ReadsAReportThroughATerminalAndRefusesHalfOfOne) {
  const std::string whole = report(topology({{2}}) + driver("Attached GPUs : 1\n" + card("4")));
  EXPECT_THAT(gpus_of(parse_hardware(replace_all(whole, "\n", "\r\n")).shape), ElementsAre("t4 /dev/nvidia4"));
  EXPECT_THAT([&] { parse_hardware(whole.substr(0, whole.size() / 2)); }, ThrowsMessage<Error>(HasSubstr("cut short")));
}

bool is_slurm_word(const std::string& text) {
  return !text.empty() && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string::npos &&
         text.front() >= 'a';
}

TEST(Discovery, ADamagedReportGivesAnErrorOrAShapeThatSlurmCanRead) {
  const std::string whole =
      report(topology({{2, 2}}) +
             driver("Attached GPUs : 2\n" + card("3") +
                    card("1",
                         "    MIG Mode\n        Current : Enabled\n    MIG Device\n        Index : 0\n"
                         "        GPU Instance ID : 1\n        Compute Instance ID : 0")) +
             section("gpu-list", "GPU 1: T4 (UUID: GPU-1)\n  MIG 1g.5gb Device 0: (UUID: MIG-7)\nstatus 0"));
  EXPECT_TRUE(rc::check([&](const Strings& scraps) {
    std::string text = whole;
    for (size_t i = 0; i < std::min<size_t>(scraps.size(), 3); ++i) {
      const auto place = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, text.size()));
      text.replace(place, *rc::gen::inRange(0, 9), scraps[i]);
    }
    resolved::Shape shape;
    try {
      shape = parse_hardware(text).shape;
    } catch (const Error&) {
      return;
    }
    RC_ASSERT(shape.cpus() > 0 && shape.memory_mib() > 0 && shape.gpu_count() == shape.gpus_size());
    RC_ASSERT(same_message(from_json<resolved::Shape>(to_json(shape)), shape));
    for (const resolved::Gpu& gpu : shape.gpus()) RC_ASSERT(is_slurm_word(gpu.type()));
  }));
}

TEST(GpuTypes, AreTheModelsShortNames) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Tesla V100-SXM2-32GB", "v100"},
      {"NVIDIA A100 80GB PCIe", "a100"},
      {"NVIDIA H100 NVL", "h100"},
      {"NVIDIA GH200 480GB", "gh200"},
      {"NVIDIA L40S", "l40s"},
      {"GeForce GTX 1080 Ti", "gtx_1080_ti"},
      {"NVIDIA GeForce RTX 3060 Laptop GPU", "rtx_3060"},
      {"Quadro RTX 8000", "rtx_8000"},
      {"NVIDIA RTX A6000", "rtx_a6000"},
      {"NVIDIA RTX 6000 Ada Generation", "rtx_6000_ada"},
      {"NVIDIA RTX PRO 6000 Blackwell Server Edition", "rtx_pro_6000"},
      {"NVIDIA TITAN V", "titan_v"},
      {"GeForce 940MX", "nvidia_940mx"},
  };
  for (const auto& [product, type] : cases) EXPECT_EQ(nvidia::short_type(product), type);
  EXPECT_TRUE(rc::check([](const std::string& product) { RC_ASSERT(is_slurm_word(nvidia::short_type(product))); }));
}

TEST(HardwareChange, NamesWhatDiffers) {
  const resolved::Shape known = measured_with("0 Tesla T4\n1 Tesla T4\n").shape;
  const auto change_to = [&](const std::string& listing) {
    return hardware_change(known, measured_with(listing).shape);
  };
  EXPECT_EQ(change_to("1 Tesla T4\n0 Tesla T4\n"), "");
  EXPECT_EQ(change_to("1 Tesla T4\n"), "1 t4 GPU instead of 2 t4 GPUs (without /dev/nvidia0)");
  EXPECT_EQ(change_to("0 Tesla T4\n2 Tesla T4\n"), "GPUs at /dev/nvidia2 instead of /dev/nvidia1");
  EXPECT_EQ(change_to("0 Tesla T4\n1 NVIDIA L4\n"), "1 l4 GPU and 1 t4 GPU instead of 2 t4 GPUs");
  EXPECT_EQ(change_to(""), "no GPU instead of 2 t4 GPUs");
  EXPECT_EQ(hardware_change(parse_hardware(report(topology({{2, 2}}))).shape,
                            parse_hardware(report(topology({{1, 1}}))).shape),
            "2 CPUs (1 socket of 2 cores of 1 thread) instead of 4 CPUs (1 socket of 2 cores of 2 threads)");
}

TEST(HardwareChange, IsNoneWhileTheMemoryThatJobsGetIsThere) {
  resolved::Shape known = parse_hardware(report("")).shape;
  resolved::Shape measured = known;
  measured.set_memory_mib(known.memory_mib() - 200);
  EXPECT_THAT(hardware_change(known, measured), IsEmpty());
  EXPECT_EQ(&settled_shape(known, measured), &known);
  measured.set_memory_mib(8000);
  EXPECT_EQ(hardware_change(known, measured), "8000 MiB of memory instead of 16000");
  EXPECT_EQ(&settled_shape(known, measured), &measured);
  EXPECT_TRUE(rc::check([&] {
    known.set_memory_mib(*rc::gen::inRange(256, 8'000'000));
    measured.set_memory_mib(known.memory_mib() - *rc::gen::inRange(0, known.memory_mib() / 10));
    const int promised = known.memory_mib() - memory_margin_mib(known.memory_mib());
    RC_ASSERT(!hardware_change(known, measured).empty() || measured.memory_mib() >= promised);
  }));
}

}  // namespace
}  // namespace hostler
