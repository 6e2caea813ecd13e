#include <gmock/gmock.h>

#include "spec/sample_cluster.h"
#include "spec/warnings.h"

namespace hostler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

TEST(Settings, RefusesWhatIsOwnedOrCouldLeaveItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("config": {"slurmUser": "root"})", "hostler sets slurmUser itself"},
      {R"("config": {"SuspendExcParts": "x"})", "staticNodeCount"},
      {R"("config": {"Include": "/etc/passwd"})", "hostler sets Include itself"},
      {R"("config": {"MinJobAge": "1\nSlurmUser=root"})", "must be one line"},
      {R"("config": {"MinJobAge": "1 #"})", "must be one line"},
      {R"("config": {"A=1 B": "2"})", "letters and digits"},
      {R"("config": {"MinJobAge": " "})", "has no value"},
      {R"("config": {"MinJobAge": "1", "minjobage": "2"})", "given twice"},
      {R"("nodeSets": [{"id": "a", "computeId": "small", "config": {"RealMemory": "1"}}])", "use machineType"},
      {R"("nodeSets": [{"id": "a", "computeId": "small"}], "partitions": [{"id": "p", "nodeSetIds": ["a"], "config": {"nodes": "ALL"}}])",
       "partitions[0].config[nodes]: hostler sets nodes itself; use nodeSetIds"}};
  for (const auto& [slurm, message] : cases) {
    EXPECT_THAT([&] { sample_cluster(slurm); }, ThrowsMessage<Error>(HasSubstr(message))) << slurm;
  }
}

TEST(Settings, WarnsWhereOneCancelsAnother) {
  const auto warnings = [](const std::string& slurm) { return setting_warnings(sample_cluster(slurm)); };
  EXPECT_THAT(warnings(R"("config": {"SelectTypeParameters": "CR_CPU_Memory", "PrologFlags": "NoHold"})"), IsEmpty());
  EXPECT_THAT(warnings(R"("config": {"selectTypeParameters": "CR_Core"})"),
              ElementsAre(HasSubstr("memory scheduling")));
  EXPECT_THAT(setting_warnings(sample_cluster(
                  R"("config": {"AccountingStorageEnforce": "qos"})",
                  R"("accounting": {"accounts": [{"name": "a", "budget": {"amount": 5, "period": "DAY"}}]})")),
              ElementsAre(HasSubstr("cancels every limit"), HasSubstr("never spent")));
  EXPECT_THAT(warnings(R"("config": {"PrologFlags": "DeferBatch,NoHold"})"),
              ElementsAre(HasSubstr("cancels DeferBatch")));
}

}  // namespace
}  // namespace hostler
