#include "director/progress.h"

#include <gmock/gmock.h>

#include <future>

namespace hostler::director {
namespace {

TEST(Progress, IsDoneForWhoeverHasFoundItsOutcomeInTheStore) {
  Progress progress({});
  std::future<api::Operation> seen;
  progress.finish(std::nullopt, [&](const api::Operation&) {
    seen = std::async(std::launch::async, [&] { return progress.now(); });
    // The watcher's chance to get in between.
    seen.wait_for(100ms);
  });
  EXPECT_TRUE(seen.get().done());
}

}  // namespace
}  // namespace hostler::director
