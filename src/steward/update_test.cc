#include <gmock/gmock.h>

#include "slurm/config.h"
#include "slurm/jobs.h"
#include "spec/sample_cluster.h"
#include "steward/holds.h"
#include "steward/rebuilds.h"

namespace hostler::steward {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

resolved::Cluster with_nodes(int count, const std::string& compute = "small", const std::string& partition = "p") {
  return sample_cluster(fmt::format(
      R"("nodeSets": [{{"id": "a", "computeId": "{}", "staticNodeCount": {}}}], "partitions": [{{"id": "{}", "nodeSetIds": ["a"]}}])",
      compute, count, partition));
}

TEST(Holds, KeepOnlyWhatJobsRunOn) {
  const rpc::JobList jobs = slurm::parse_jobs("1|ada|RUNNING|p|lab-a-[0,2]||1\n2|ada|PENDING|p||lab-a-3|1\n");
  const resolved::Cluster wanted = with_nodes(1, "small", "q");
  EXPECT_THAT(leaving_nodes(with_nodes(4), wanted), ElementsAre("lab-a-1", "lab-a-2", "lab-a-3"));

  const resolved::Cluster held = with_holds(with_nodes(4), wanted, jobs);
  EXPECT_THAT(slurm::slurm_conf(held, {}), HasSubstr("PartitionName=q Nodes=lab-a-0,lab-a-2 "));
  EXPECT_THAT(held.held_partitions(), ElementsAre("p"));
  EXPECT_TRUE(same_message(with_holds(held, wanted, jobs), held));
  EXPECT_TRUE(same_message(with_holds(held, wanted, {}), wanted));
}

TEST(Holds, KeepABusyNodesOldShape) {
  const rpc::JobList jobs = slurm::parse_jobs("1|ada|RUNNING|p|lab-a-0||1\n");
  resolved::Cluster wanted = with_nodes(2, "gpu");
  EXPECT_THAT(slurm::gres_conf(with_holds(with_nodes(2), wanted, jobs)), HasSubstr("NodeName=lab-a-1 Name=gpu"));
  wanted.set_no_drain(true);
  EXPECT_THAT(with_holds(with_nodes(2), wanted, jobs).held_nodes(), IsEmpty());
}

class Rebuilds : public testing::Test {
 protected:
  static OrderBook::Inputs inputs() {
    OrderBook::Inputs inputs{with_nodes(3)};
    inputs.login_ids = {{"ada", 1000}};
    for (const MachineSlot& slot : machine_slots(inputs.cluster)) inputs.machine_numbers[slot.name] = 0;
    return inputs;
  }

  void SetUp() override {
    for (const char* name : {"lab-a-0", "lab-a-1", "lab-a-2"}) {
      records_[name].set_identity(name);
      records_[name].set_joined(true);
      records_[name].set_revision(current_ + "-old");
    }
  }

  std::map<std::string, Rebuild> plan(bool no_drain = false) const {
    return plan_rebuilds(book_, records_, &slurm_, no_drain);
  }

  OrderBook book_{inputs()};
  std::string current_ = book_.revision(book_.slots().back());
  Records records_;
  slurm::NodeStates slurm_{{"lab-a-0", {{"MIXED"}}}};
};

TEST_F(Rebuilds, TryTheNewRevisionOnOneIdleNodeFirst) {
  const auto others = [](Rebuild verdict) { return ElementsAre(Pair("lab-a-0", verdict), Pair("lab-a-2", verdict)); };
  EXPECT_THAT(plan(), ElementsAre(Pair("lab-a-0", Rebuild::kAfterTrial), Pair("lab-a-1", Rebuild::kWhenIdle),
                                  Pair("lab-a-2", Rebuild::kAfterTrial)));
  rpc::MachineRecord& first = records_["lab-a-1"];
  first.set_revision(current_);
  first.set_joined(false);
  EXPECT_THAT(plan(), others(Rebuild::kAfterTrial));
  EXPECT_THAT(plan(true), others(Rebuild::kNow));
  first.set_failure("boom");
  EXPECT_THAT(plan(), others(Rebuild::kHalted));
  first.clear_failure();
  first.set_joined(true);
  EXPECT_THAT(plan(), others(Rebuild::kWhenIdle));
}

}  // namespace
}  // namespace hostler::steward
