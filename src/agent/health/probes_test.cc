#include "agent/health/probes.h"

#include <gmock/gmock.h>

#include <atomic>
#include <future>

#include "agent/health/examiner.h"
#include "agent/health/results.h"
#include "base/json.h"

namespace hostler::agent {
namespace {

using testing::HasSubstr;

class Probes : public testing::Test {
 public:
  // Such as "FAILED: the cause".
  std::string finding(const std::string& check) {
    const rpc::HealthReport report = Examiner().run(quick_probes(orders, site, false), 60s);
    const auto found = std::ranges::find(report.results(), check, &rpc::CheckResult::name);
    if (found == report.results().end()) return "absent";
    return rpc::CheckResult::Outcome_Name(found->outcome()) + (found->message().empty() ? "" : ": " + found->message());
  }

  void set_port(const std::string& device, const std::string& state) const {
    fs::create_directories(site.rdma_devices / device / "ports/1");
    write_file(site.rdma_devices / device / "ports/1/state", state + "\n");
  }

  void set_driver(const std::string& script) {
    orders.set_gpus(1);
    orders.set_nvidia_smi(folder.path() / "nvidia-smi");
    write_file(orders.nvidia_smi(), "#!/bin/sh\n" + script, {.mode = 0755});
  }

  TemporaryFolder folder;
  ProbeSite site{folder.path(), folder.path(), folder.path() / "infiniband", folder.path() / "kmsg"};
  rpc::HealthOrders orders =
      from_json<rpc::HealthOrders>(R"({"settings": {"standardChecks": true, "timeoutSeconds": 60}})");
};

TEST_F(Probes, MissOnlyALinkThatWasUp) {
  EXPECT_EQ(finding("rdma"), "absent");
  set_port("mlx5_0", "4: ACTIVE");
  set_port("mlx5_1", "1: DOWN");
  EXPECT_EQ(finding("rdma"), "PASSED");
  set_port("mlx5_0", "1: DOWN");
  EXPECT_EQ(finding("rdma"), "FAILED: mlx5_0 port 1 is down");
  fs::remove_all(site.rdma_devices / "mlx5_0");
  EXPECT_EQ(finding("rdma"), "FAILED: mlx5_0 port 1 is gone");
  orders.set_resume_time(1);
  EXPECT_EQ(finding("rdma"), "NOT_RUN: no link has been up");
  orders.mutable_settings()->set_rdma(true);
  EXPECT_EQ(finding("rdma"), "FAILED: mlx5_1 port 1 is down");
}

TEST_F(Probes, NameTheMountThatFails) {
  orders.add_shared_mounts(folder.path());
  EXPECT_EQ(finding("mounts"), "PASSED");
  orders.add_shared_mounts(folder.path() / "new");
  EXPECT_THAT(finding("mounts"), testing::StartsWith("NOT_RUN"));
  fs::create_symlink("loop", folder.path() / "loop");
  orders.add_shared_mounts(folder.path() / "loop");
  EXPECT_THAT(finding("mounts"), testing::MatchesRegex("FAILED: .*/loop: Too many levels.*"));
}

TEST_F(Probes, DoNotPassWhatTheDriverDoesNotTell) {
  set_driver("echo 'GPU 00000000:01:00.0'");
  EXPECT_EQ(finding("gpu-count"), "PASSED");
  EXPECT_EQ(finding("gpu-ecc"), "NOT_RUN: no GPU counts ECC errors");
  EXPECT_EQ(finding("gpu-xid"), "NOT_RUN: the kernel's log cannot be read");

  set_driver("printf 'GPU 0000:01:00.0\\n    Remapped Rows\\n        Remapping Failure Occurred : Yes\\n'");
  EXPECT_EQ(finding("gpu-remap"), "FAILED: GPU 0 (0000:01:00.0) could not remap a bad row of its memory");
  write_file(site.kernel_log, "4,1,9,-;NVRM: Xid (PCI:0000:01:00): 48, pid=1\n");
  EXPECT_THAT(finding("gpu-xid"), HasSubstr("FAILED: the GPU at PCI:0000:01:00 had Xid 48"));

  set_driver("echo 'Driver/library version mismatch'; exit 18");
  EXPECT_EQ(finding("gpu-count"), "FAILED: nvidia-smi failed: Driver/library version mismatch");
}

TEST(Examiner, FailsAProbeThatHangsAndDoesNotStartItTwice) {
  std::promise<void> release;
  const auto starts = std::make_shared<std::atomic<int>>(0);
  const std::vector<Probe> probes{{"mounts", "/home", [starts, released = release.get_future().share()] {
                                     ++*starts;
                                     released.wait();
                                     return verdict("mounts", "");
                                   }}};
  Examiner examiner;
  EXPECT_THAT(examiner.run(probes, 0ms).results(0).message(), HasSubstr("/home does not answer"));
  EXPECT_EQ(examiner.run(probes, 0ms).results(0).outcome(), rpc::CheckResult::FAILED);
  EXPECT_TRUE(poll_until(60s, [&] { return *starts == 1; }));

  release.set_value();
  EXPECT_EQ(examiner.run(probes, 60s).results(0).outcome(), rpc::CheckResult::PASSED);
}

}  // namespace
}  // namespace hostler::agent
