#include "providers/local/host_type.h"

#include <gmock/gmock.h>

#include "spec/gpu_limits.h"
#include "spec/machines.h"
#include "spec/sample_cluster.h"
#include "spec/sample_hosts.h"

namespace hostler::local {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// The node set "a" is of the type host, as validate() and resolve() leave it, and "b" is simulated.
resolved::Cluster unmeasured(const std::string& fields = R"("staticNodeCount": 1)") {
  const auto spec = from_json<model::Cluster>(R"({"name": "lab", "computeResources": {
      "own": {"config": {"newOnDemandInstances": {"machineType": "Host"}}},
      "made": {"config": {"newOnDemandInstances": {"machineType": "a2-highgpu-1g"}}}},
      "accounting": {"qos": [{"name": "few", "grpTres": "gres/gpu:t4=1"}]},
      "orchestrator": {"slurm": {"nodeSets": [{"id": "a", "computeId": "own", )" +
                                              fields + R"(}, {"id": "b", "computeId": "made"}]}}})");
  for (const Fault& fault : validate(spec)) throw Error(ErrorKind::kInvalid, fault.path + ": " + fault.message);
  ResolveOptions options;
  options.owner.set_login("ada");
  return resolve(spec, options).cluster;
}

class HostType : public testing::Test {
 protected:
  HostType() {
    make_folder(root_.path() / "dev", 0755);
    for (const char* device : {"nvidia0", "nvidia-uvm"}) write_file(root_.path() / "dev" / device, "");
  }

  Survey fit(resolved::Cluster& wanted, const Hardware& hardware, const resolved::Cluster* before = nullptr) const {
    return fit_host_type(wanted, before, hardware, root_.path());
  }

  TemporaryFolder root_;
  resolved::Cluster cluster_ = unmeasured();
  Hardware hardware_{sample_shape({"t4"})};
};

TEST_F(HostType, GetsTheMeasuredShapeAndItsDevices) {
  EXPECT_THAT(gpu_devices(cluster_), IsEmpty());
  EXPECT_THAT(fit(cluster_, hardware_).warnings, IsEmpty());
  EXPECT_EQ(describe_machine(cluster_.node_sets(0)), "host (8 CPUs, 16 GiB, 1 t4 GPU)");
  EXPECT_EQ(cluster_.node_sets(1).shape().gpu_type(), "a100");
  EXPECT_THAT(gpu_devices(cluster_),
              ElementsAre("/dev/nvidia-uvm", "/dev/nvidia-uvm-tools", "/dev/nvidia0", "/dev/nvidiactl"));
}

TEST_F(HostType, KeepsItsShapeWhenOnlyALittleMemoryDiffers) {
  fit(cluster_, hardware_);
  hardware_.shape.set_memory_mib(hardware_.shape.memory_mib() - 5);
  resolved::Cluster again = unmeasured();
  fit(again, hardware_, &cluster_);
  EXPECT_TRUE(same_message(again, cluster_));
}

TEST_F(HostType, WarnsOfNodesThatShareTheMachine) {
  cluster_ = unmeasured(R"("staticNodeCount": 1, "maxDynamicNodeCount": 2)");
  fs::remove(root_.path() / "dev/nvidia-uvm");
  EXPECT_THAT(fit(cluster_, hardware_).warnings, ElementsAre(HasSubstr("3 nodes"), HasSubstr("nvidia-modprobe")));
}

TEST_F(HostType, RefusesWhatTheMachineCannotGive) {
  EXPECT_THAT([&] { fit(cluster_, {sample_shape({"t4", "t4"})}); },
              ThrowsMessage<Error>(HasSubstr("/dev/nvidia1 is missing")));
  EXPECT_THAT([&] { fit(cluster_, {sample_shape(), "it hangs"}); }, ThrowsMessage<Error>(HasSubstr("it hangs")));
  for (const char* fields : {R"("gpus": "t4:1")", R"("shape": {"sockets": 2})",
                             R"("computeInstance": {"instanceOptions": {"threadsPerCore": 1}})"}) {
    EXPECT_THAT([&] { unmeasured(fields); }, ThrowsMessage<Error>(HasSubstr("does not go with the machine type host")));
  }
}

TEST_F(HostType, LimitsMayNameOnlyTheGpusThatWereFound) {
  fit(cluster_, {sample_shape({"l4"})});
  EXPECT_THAT([&] { require_known_gpu_types(cluster_); },
              ThrowsMessage<Error>(HasSubstr("QOS few: grpTres limits gres/gpu:t4, and no node has such a GPU")));
  fit(cluster_, hardware_);
  EXPECT_NO_THROW(require_known_gpu_types(cluster_));
}

}  // namespace
}  // namespace hostler::local
