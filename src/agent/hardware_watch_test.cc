#include "agent/hardware_watch.h"

#include <gmock/gmock.h>

#include <atomic>

#include "base/time.h"

namespace hostler::agent {
namespace {

TEST(HardwareWatch, ReportsOnlyWhatWasMeasuredAfterTheOrdersCame) {
  std::atomic<int> cpus = 4;
  std::atomic<bool> hangs = false;
  HardwareWatch watch([] {},
                      [&] {
                        Hardware hardware;
                        hardware.shape.set_cpus(cpus);
                        poll_until(1min, [&] { return !hangs; });
                        return hardware;
                      });
  const auto reported = [&](const std::string& version, rpc::AgentReport::Phase phase = rpc::AgentReport::READY) {
    rpc::AgentReport report;
    report.set_phase(phase);
    report.set_orders_version(version);
    watch.add_to(report);
    return report.hardware().cpus();
  };
  ASSERT_TRUE(poll_until(30s, [&] { return reported("1") == 4; }));

  hangs = true;
  EXPECT_EQ(reported("1", rpc::AgentReport::RUNNING_SCRIPT), 0);
  EXPECT_EQ(reported("1"), 0);
  EXPECT_EQ(reported("2"), 0);
  cpus = 2;
  EXPECT_EQ(reported("3"), 0);
  hangs = false;
  int first = 0;
  EXPECT_TRUE(poll_until(30s, [&] { return (first = reported("3")) != 0; }));
  EXPECT_EQ(first, 2);
}

}  // namespace
}  // namespace hostler::agent
