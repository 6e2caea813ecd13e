#include "steward/state.h"

#include <gmock/gmock.h>

#include "steward/accounting/goodput.h"
#include "steward/counters.h"
#include "steward/figures/sample_log.h"

namespace hostler::steward {
namespace {

TEST(StewardSchema, OpensVersion1Whole) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "steward.db";
  SQLite::Database(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec(read_file("src/steward/samples/version-1.sql"));

  State state(file);
  EXPECT_EQ(state.secrets().slurm_key(), "fake slurmKey");
  for (const char* which : {State::kWanted, State::kActive})
    EXPECT_EQ(state.cluster(which)->node_sets(0).dynamic_count(), 1);
  EXPECT_TRUE(state.records().at("old-cpu-0").admitted());
  EXPECT_EQ(state.allocate("address", {"old-cpu-1"}, 0).at("old-cpu-1"), 3);
  EXPECT_EQ(state.marks("declared").size(), 2);
  EXPECT_EQ(state.rates().at("cpu").size(), 2);
  rpc::EventsRequest all;
  all.set_limit(100);
  EXPECT_EQ(state.events(all).events_size(), 5);

  EXPECT_TRUE(read_faults(state.database(), {}).empty());
  EXPECT_TRUE(Counters(state).read().empty());
  EXPECT_NO_THROW(SampleLog(state.database()).add(rpc::Sample()));
}

}  // namespace
}  // namespace hostler::steward
