#include "director/backup_file.h"

#include <gmock/gmock.h>

#include "base/process.h"

namespace hostler::director {
namespace {

// The sample lacks the members that a controller reads: its own database, whose versions have theirs, and Slurm's.
TEST(Backup, ReadsFormat1) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "hello.tar.gz";
  run_checked({.argv = {"tar", "-czf", file, "-C", "src/director/samples/backup-1", "hostler-backup", "cluster.json"}});

  const Backup backup = read_backup(file);

  EXPECT_EQ(backup.time, 1798553320);
  EXPECT_EQ(backup.cluster.spec().name(), "hello");
  EXPECT_EQ(backup.cluster.resolved().node_sets(0).dynamic_count(), 8);
}

}  // namespace
}  // namespace hostler::director
