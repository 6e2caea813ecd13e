#include "steward/health/refused_launches.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

namespace hostler::steward {
namespace {

TEST(RefusedLaunches, AreThoseOfRevokedCredentialsSinceTheLastStart) {
  const char* log = R"([2027-01-01T11:20:00.100] Killing non-startable batch JobId=7: Job credential revoked
[2027-01-01T11:27:56.750] slurmctld version 22.05.8 started on cluster lab
[2027-01-01T11:28:02.093] Killing non-startable batch JobId=51: Job credential revoked
[2027-01-01T11:28:02.094] Killing non-startable batch JobId=52: Invalid user id
[2027-01-01T11:28:02.095] _update_job: setting name to ] Killing non-startable batch JobId=53: Job credential revoked
[2027-01-01T11:28:02.141] Killing non-startable batch JobId=48: Job credential revoked
)";
  EXPECT_THAT(jobs_refused_as_ended(log), testing::ElementsAre("48", "51"));
}

TEST(RefusedLaunches, AreSoughtInAnyText) {
  const Strings pieces{"] Killing non-startable batch JobId=", ": Job credential revoked", "\n", "]", "1", " "};
  EXPECT_TRUE(rc::check([&] {
    const std::string text = join(*rc::gen::container<Strings>(rc::gen::elementOf(pieces)), "");
    RC_ASSERT(jobs_refused_as_ended(text).size() <= split(text, '\n').size());
  }));
}

}  // namespace
}  // namespace hostler::steward
