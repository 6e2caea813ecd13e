#include "spec/health.h"

#include <gmock/gmock.h>

#include "spec/sample_cluster.h"

namespace hostler {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

resolved::Cluster with_checks(const std::string& top, const std::string& own = {}, const std::string& type = "small") {
  return sample_cluster(
      fmt::format(R"("nodeSets": [{{"id": "a", "computeId": "{}", "healthChecks": {{{}}}}}])", type, own),
      fmt::format(R"("healthChecks": {{{}}})", top));
}

TEST(Health, ANodeSetsSettingsGoOverTheClusters) {
  EXPECT_EQ(describe_health(with_checks("").node_sets(0)),
            "standard every 1m (limit 1m), then drain, restart, reboot, replace");
  const resolved::Cluster cluster = with_checks(
      R"("interval": "30s", "disabledNodeActions": ["REBOOT"], "scripts": [{"name": "x", "script": "false"}])",
      R"("interval": "5s", "enableStandardChecks": false, "scripts": [{"name": "x", "script": "true\r\n"}])");
  EXPECT_EQ(describe_health(cluster.node_sets(0)), "script x every 5s (limit 1m), then drain, restart, replace");
  EXPECT_EQ(cluster.node_sets(0).health().scripts(0).script(), "#!/bin/bash\ntrue\n");
  EXPECT_EQ(cluster.controller().health().scripts_size(), 0);
}

TEST(Health, JobsWaitOnlyWhereThereIsSomethingToCheck) {
  EXPECT_FALSE(checks_before_jobs(with_checks("")));
  EXPECT_TRUE(checks_before_jobs(with_checks("", "", "gpu")));
  EXPECT_FALSE(checks_before_jobs(with_checks(R"("disabledNodeActions": ["CORDON"])", "", "gpu")));
  EXPECT_TRUE(checks_before_jobs(with_checks(R"("scripts": [{"name": "x", "script": "true"}])")));
  EXPECT_FALSE(checks_before_jobs(with_checks(R"("scripts": [{"name": "x", "script": "true", "when": "PERIODIC"}])")));
}

TEST(Health, RefusesWhatCannotWork) {
  const std::map<std::string, std::string> complaints{
      {R"("scripts": [{"name": "disk", "script": "true"}])", "is one of hostler's own"},
      {R"("scripts": [{"name": "../x", "script": "true"}])", "scripts[0].name"},
      {R"("scripts": [{"name": "x", "script": " "}])", "scripts[0].script"},
      {R"("scripts": [{"name": "x", "script": "a"}, {"name": "x", "script": "b"}])", "an earlier script"},
      {R"("interval": "0s")", "healthChecks.interval"},
      {R"("timeout": "601s")", "healthChecks.timeout"},
      {R"("rebootHosts": true)", "is for the hosts provider"}};
  for (const auto& entry : complaints)
    EXPECT_THAT([&] { with_checks(entry.first); }, ThrowsMessage<Error>(HasSubstr(entry.second)));
}

}  // namespace
}  // namespace hostler
