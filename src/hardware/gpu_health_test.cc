#include "hardware/gpu_health.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/text.h"

namespace hostler::nvidia {
namespace {

std::string gpu_text(int bus, const std::string& errors, const std::string& remap_failure) {
  return fmt::format(R"(GPU 00000000:{:02}:00.0
    Utilization
        Gpu                            : 73 %
    ECC Errors
        Volatile
            SRAM Correctable           : 9
            SRAM Uncorrectable Parity  : {}
            DRAM Uncorrectable         : {}
        Aggregate
            DRAM Uncorrectable         : 5
    Remapped Rows
        Uncorrectable Error            : 7
        Remapping Failure Occurred     : {}

)",
                     bus, errors, errors, remap_failure);
}

TEST(GpuHealth, CountsOnlyUncorrectedErrorsSinceTheBoot) {
  const auto gpus = read_health(gpu_text(1, "0", "No") + gpu_text(2, "2", "Yes") + gpu_text(3, "N/A", "N/A"));
  ASSERT_EQ(gpus.size(), 3U);
  EXPECT_EQ(gpus[0].uncorrected_errors, 0);
  EXPECT_EQ(gpus[0].remapping_failed, false);
  EXPECT_EQ(gpus[0].use_percent, 73);
  EXPECT_EQ(gpus[1].bus, "00000000:02:00.0");
  EXPECT_EQ(gpus[1].uncorrected_errors, 4);
  EXPECT_EQ(gpus[1].remapping_failed, true);
  EXPECT_EQ(gpus[2].uncorrected_errors, std::nullopt);
  EXPECT_EQ(gpus[2].remapping_failed, std::nullopt);
}

std::string links(int gpu, const std::string& product, int up, int down) {
  std::string text = fmt::format("GPU {}: {} (UUID: GPU-{})\n", gpu, product, gpu);
  for (int i = 0; i < up + down; ++i) text += fmt::format("\t Link {}: {}\n", i, i < up ? "26.562 GB/s" : "<inactive>");
  return text;
}

TEST(GpuHealth, HoldsAGpusLinksToThoseOfItsLike) {
  const std::string sxm = "NVIDIA H100 80GB HBM3";
  EXPECT_EQ(nvlink_fault(links(0, sxm, 18, 0) + links(1, sxm, 18, 0)), "");
  EXPECT_EQ(nvlink_fault(links(0, sxm, 16, 2) + links(1, sxm, 18, 0)), "GPU 0 has 16 of 18 links up");
  EXPECT_EQ(nvlink_fault(links(0, sxm, 18, 0) + links(1, sxm, 0, 18)), "GPU 1 has 0 of 18 links up");
  EXPECT_EQ(nvlink_fault(links(0, "NVIDIA A100 PCIe", 12, 0) + links(1, "NVIDIA A100 PCIe", 0, 12)), "");
  EXPECT_EQ(nvlink_fault(links(0, sxm, 18, 0) + links(1, "Tesla V100-SXM2", 6, 0)), "");
}

TEST(GpuHealth, TakesOnlyNewXidsThatNoProgramCauses) {
  const std::string log =
      "4,811,4000,-;NVRM: Xid (PCI:0000:dc:00): 79, pid=1818, GPU has fallen off the bus.\n"
      "4,812,5000,-;NVRM: Xid (PCI:0000:dc:00): 31, pid=1818, MMU Fault\n"
      "6,813,6000,-;audit: comm=;NVRM: Xid (PCI:0000:dc:00): 48, made up\n";
  EXPECT_EQ(xid_fault(log, 0), "the GPU at PCI:0000:dc:00 had Xid 79: it has fallen off the bus");
  EXPECT_EQ(xid_fault(log, 4000), "");
}

TEST(GpuHealth, NamesTheFailedTestsOfDcgm) {
  EXPECT_EQ(dcgm_fault("| Denylist | Pass |\n| Persistence Mode | Warn |\n"), "");
  EXPECT_EQ(dcgm_fault("| Inforom | Pass |\n| Page Retirement | Fail - GPU: 2 |\n"), "Page Retirement (Fail - GPU: 2)");
}

TEST(GpuHealth, ReadsAnyDamagedText) {
  EXPECT_TRUE(rc::check([](const std::string& noise) {
    std::string text = gpu_text(1, "3", "No") + links(0, "A", 2, 1) + "4,1,9,-;NVRM: Xid (PCI:1): 79, x\n| a | Fail |";
    text.replace(*rc::gen::inRange<size_t>(0, text.size()), *rc::gen::inRange<size_t>(0, 40), noise);
    for (const GpuHealth& gpu : read_health(text)) RC_ASSERT(gpu.uncorrected_errors.value_or(0) >= 0);
    for (const std::string& fault : {nvlink_fault(text), xid_fault(text, 0), dcgm_fault(text)})
      RC_ASSERT(fault.find('\n') == std::string::npos);
  }));
}

}  // namespace
}  // namespace hostler::nvidia
