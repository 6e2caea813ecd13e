#include "agent/supervisor.h"

#include <gmock/gmock.h>

#include <csignal>

namespace hostler::agent {
namespace {

using testing::HasSubstr;
using Report = rpc::AgentReport;

class SupervisorTest : public testing::Test {
 protected:
  void TearDown() override { supervisor_->advance({}); }

  rpc::Daemon& order(const std::string& name, const Strings& command = {"sleep", "600"}) {
    rpc::Daemon& daemon = ordered_.emplace_back();
    daemon.set_name(name);
    daemon.mutable_command()->Assign(command.begin(), command.end());
    return daemon;
  }

  Report advance() {
    supervisor_->advance(ordered_);
    Report report;
    supervisor_->report(ordered_, report);
    return report;
  }

  std::optional<Process> process(const std::string& name) const {
    return Process::recall(split(read_file_if_present(folder_.path() / (name + ".daemon")).value_or(""), '\n').front());
  }

  TemporaryFolder folder_;
  std::vector<rpc::Daemon> ordered_;
  std::optional<Supervisor> supervisor_{std::in_place, folder_.path(), folder_.path()};
};

TEST_F(SupervisorTest, StartsADaemonOnlyOnceTheOneBeforeAnswers) {
  rpc::Daemon& first = order("first");
  for (const std::string& word : Strings{"test", "-e", folder_.path() / "answer"}) first.add_probe_command(word);
  order("second").add_after("first");
  EXPECT_EQ(advance().message(), "starting first");
  EXPECT_FALSE(process("second"));
  write_file(folder_.path() / "answer", "");
  EXPECT_EQ(advance().phase(), Report::READY);
  EXPECT_TRUE(process("second"));
}

TEST_F(SupervisorTest, RestartsOneThatDiesOrGetsANewRevision) {
  order("d");
  advance();
  const pid_t first = process("d")->pid();
  process("d")->signal(SIGKILL);
  ASSERT_TRUE(poll_until(
      30s, [&] { return advance().phase() == Report::READY && process("d") && process("d")->pid() != first; }));
  EXPECT_EQ(advance().daemons(0).restarts(), 1);
  const pid_t second = process("d")->pid();
  ordered_[0].set_revision("2");
  EXPECT_EQ(advance().daemons(0).restarts(), 1);
  EXPECT_NE(process("d")->pid(), second);
}

TEST_F(SupervisorTest, LetsADaemonFinishStartingBeforeItIsStopped) {
  const fs::path up = folder_.path() / "up";
  const fs::path clean_end = folder_.path() / "clean";
  rpc::Daemon& daemon =
      order("d", {"sh", "-c", R"(sleep 0.3; trap 'touch "$1"; exit' TERM; touch "$0"; while :; do sleep 0.05; done)",
                  up, clean_end});
  for (const std::string& word : Strings{"test", "-e", up}) daemon.add_probe_command(word);
  advance();
  supervisor_->advance({});
  EXPECT_TRUE(fs::exists(clean_end));
}

TEST_F(SupervisorTest, NextAgentTakesOverWhatRuns) {
  order("d").set_revision("1");
  advance();
  const pid_t pid = process("d")->pid();
  supervisor_.emplace(folder_.path(), folder_.path());
  EXPECT_EQ(advance().phase(), Report::READY);
  EXPECT_EQ(process("d")->pid(), pid);
}

TEST_F(SupervisorTest, ReportsOneThatNeverStaysUpWithItsLastWords) {
  order("d", {"sh", "-c", "echo no such key; exit 4"}).add_probe_command("false");
  ASSERT_TRUE(poll_until(30s, [&] { return advance().phase() == Report::FAILED; }));
  EXPECT_EQ(advance().message(), "d does not stay up: it exited with status 4");
  EXPECT_THAT(advance().output(), HasSubstr("no such key"));
}

}  // namespace
}  // namespace hostler::agent
