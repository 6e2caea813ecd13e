#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/error.h"
#include "slurm/limit_use.h"
#include "slurm/nodes.h"
#include "spec/hostlist.h"

namespace hostler::slurm {
namespace {

using testing::ElementsAre;

TEST(Hostlist, ExpandsAndCompresses) {
  EXPECT_THAT(expand_hostlist("a[1-2,05],b,c[9-10]x"), ElementsAre("a1", "a2", "a05", "b", "c9x", "c10x"));
  EXPECT_EQ(compress_hostlist({"a-0", "a-1", "a-3", "b", "l-001", "l-002", "c7"}), "a-[0-1,3],b,l-001,l-002,c7");
  for (const char* bad : {"a[", "a]", "a[2-1]", "a[x]", "a[]", "a[0-100000]", "a[0-9223372036854775807]"}) {
    EXPECT_THROW(expand_hostlist(bad), Error) << bad;
  }
}

TEST(Hostlist, CompressionLosesNothing) {
  const auto name =
      rc::gen::nonEmpty(rc::gen::resize(5, rc::gen::container<std::string>(rc::gen::elementOf(std::string("a-0129")))));
  EXPECT_TRUE(rc::check([&] {
    const auto names = *rc::gen::container<Strings>(name);
    RC_ASSERT(expand_hostlist(compress_hostlist(names)) == names);
  }));
}

TEST(Parsers, TakeAnyTextWithoutCrashing) {
  const Strings pieces{"NodeName=",  "   State=", "   Reason=", "\n", " [", "]", "|", "QOS=", "ClusterName=",
                       "MaxTRESPU=", "(",         ")",          "=",  ",",  " ", "1", "a"};
  EXPECT_TRUE(rc::check([&] {
    const std::string text = join(*rc::gen::container<Strings>(rc::gen::elementOf(pieces)), "");
    const size_t lines = split(text, '\n').size();
    RC_ASSERT(parse_nodes(text).size() <= lines);
    RC_ASSERT(static_cast<size_t>(parse_jobs(text).jobs_size()) <= lines);
    RC_ASSERT(parse_limits(text, {}, "1", {"a", ""}).size() <= text.size());
  }));
}

TEST(Nodes, ReadsStateAndReason) {
  const NodeStates nodes = parse_nodes(R"(NodeName=a-0 Arch=x86_64
   State=IDLE+CLOUD+POWERED_DOWN ThreadsPerCore=2
   LastBusyTime=Unknown

NodeName=a-1 CoresPerSocket=1
   State=MIXED+DRAIN ThreadsPerCore=2
   LastBusyTime=1700000000
   Reason=fan [2] State=IDLE [root@1700000001]
)");
  EXPECT_TRUE(nodes.at("a-0").off());
  EXPECT_THAT(nodes.at("a-1").states, ElementsAre("MIXED", "DRAIN"));
  EXPECT_EQ(nodes.at("a-1").reason, "fan [2] State=IDLE");
  EXPECT_EQ(nodes.at("a-1").reason_time, 1700000001);
  EXPECT_EQ(nodes.at("a-1").last_busy, 1700000000);
}

TEST(Jobs, ReadsWhereEachRunsOrAsksToRun) {
  const rpc::JobList list = parse_jobs("1|ada|RUNNING|p|a-[0-1]||1\n2_[1-9]|bob|PENDING|p,q||a-4|1\n");
  ASSERT_EQ(list.jobs_size(), 2);
  EXPECT_THAT(list.jobs(0).nodes(), ElementsAre("a-0", "a-1"));
  EXPECT_FALSE(list.jobs(1).running());
  EXPECT_THAT(list.jobs(1).partitions(), ElementsAre("p", "q"));
  EXPECT_THAT(list.jobs(1).nodes(), ElementsAre("a-4"));
}

constexpr const char* kLimits = R"(ClusterName=c Account=top UserName= Partition= Priority=0 ID=4
    ParentAccount=root(1) Lft=2 DefAssoc=No
    GrpJobs=N(0) GrpTRES=cpu=8(6),mem=N(0)
ClusterName=c Account=team UserName= Partition= Priority=0 ID=5
    ParentAccount=top(4) Lft=3 DefAssoc=No
ClusterName=c Account=team UserName=ada(1001) Partition= Priority=0 ID=6
    MaxJobs=4(4) MaxSubmitJobs= MaxWallPJ=
ClusterName=c Account=team UserName=bob(1002) Partition= Priority=0 ID=7
    MaxJobs=9(0)
QOS=other(3)
    GrpJobs=1(1)
QOS=small(2)
    MaxWallPJ=720
    Account Limits
      team
        MaxJobsPA=10(2) MaxSubmitJobsPA=N(3)
    User Limits
      1002
        MaxTRESPU=cpu=2(2),gres/gpu=1(0)
      1001
        MaxTRESPU=cpu=2(0),gres/gpu=1(1)
)";

TEST(Limits, FindsTheOneThatAReasonNames) {
  const auto limits = parse_limits(kLimits, {.user = "ada", .account = "team"}, "1001", {"small"});
  const std::vector<std::pair<std::string, std::vector<LimitUse>>> cases{
      {"QOSMaxGRESPerUser", {{"QOS small", "MaxTRESPU", "gres/gpu", "1", "1"}}},
      {"QOSMaxCpuPerUserLimit", {{"QOS small", "MaxTRESPU", "cpu", "2", "0"}}},
      {"MaxJobsPerAccount", {{"QOS small", "MaxJobsPA", "", "10", "2"}}},
      {"QOSMaxWallDurationPerJobLimit", {{"QOS small", "MaxWallPJ", "", "720", ""}}},
      {"AssocGrpCpuLimit", {{"account top", "GrpTRES", "cpu", "8", "6"}}},
      {"AssocMaxJobsLimit", {{"user ada", "MaxJobs", "", "4", "4"}}},
      {"QOSGrpJobsLimit", {}},
      {"Resources", {}},
      {"JobHeldAdmin", {}}};
  for (const auto& [reason, expected] : cases) {
    std::vector<LimitUse> found;
    std::ranges::copy_if(limits, std::back_inserter(found),
                         [&](const LimitUse& limit) { return explains(limit, reason); });
    EXPECT_EQ(found, expected) << reason;
  }
}

}  // namespace
}  // namespace hostler::slurm
