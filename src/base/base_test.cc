#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>

#include "base/error.h"
#include "base/process.h"
#include "base/workers.h"

namespace hostler {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Text, TakesLastLines) {
  EXPECT_EQ(last_lines("a\nb\nc\n", 2), "b\nc");
  EXPECT_EQ(last_lines("a\nb", 5), "a\nb");
  EXPECT_EQ(last_lines("\n\n", 1), "");
}

TEST(Text, PrintableDropsEscapesAndMendsBytes) {
  EXPECT_EQ(printable("\x1b[31mré\xff\r\n\tx"), "[31mré?\n\tx");
  EXPECT_TRUE(rc::check([](const std::string& text) { RC_ASSERT(printable(printable(text)) == printable(text)); }));
}

TEST(Text, SuggestsOnlyNearWords) {
  EXPECT_EQ(closest("dpeloy", {"delete", "deploy"}), "deploy");
  EXPECT_EQ(closest("frobnicate", {"delete", "deploy"}), std::nullopt);
}

TEST(Text, QuotedWordReachesTheShellUnchanged) {
  for (const std::string word : {"", "a b", "it's", "$(exit 1)", "a\nb", "*", "x=1"}) {
    EXPECT_EQ(run_checked({.argv = {"sh", "-c", "printf %s " + shell_quote(word)}}), word);
  }
}

TEST(Time, FormatsDurations) {
  EXPECT_EQ(format_duration(0), "0s");
  EXPECT_EQ(format_duration(90), "1m30s");
  EXPECT_EQ(format_duration(90'000), "1d1h");
}

TEST(Errors, KindsSurviveTheirCodes) {
  for (const ErrorKind kind : {ErrorKind::kInvalid, ErrorKind::kNoCapacity, ErrorKind::kQuota, ErrorKind::kTransient}) {
    EXPECT_EQ(kind_of_canonical(code_of(kind).canonical), kind);
    EXPECT_EQ(kind_of_name(code_of(kind).name), kind);
  }
}

TEST(Files, ReplacesWholeAndLeavesNoDraft) {
  const TemporaryFolder folder;
  write_file(folder.path() / "f", "one");
  write_file(folder.path() / "f", "two", {.mode = 0600, .durable = true});
  EXPECT_EQ(read_file(folder.path() / "f"), "two");
  EXPECT_EQ(fs::status(folder.path() / "f").permissions(), static_cast<fs::perms>(0600));
  fs::create_directory(folder.path() / "d");
  EXPECT_THROW(write_file(folder.path() / "d", "x"), Error);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator()), 2);
  EXPECT_EQ(read_file_if_present(folder.path() / "none"), std::nullopt);
}

TEST(Run, GivesInputAndTakesOutputBeyondAPipesSize) {
  const std::string large(1 << 20, 'x');
  EXPECT_EQ(run_checked({.argv = {"cat"}, .input = large}), large);
}

TEST(Run, ReportsStatusWithLastWords) {
  EXPECT_THAT([] { run_checked({.argv = {"sh", "-c", "echo oh no >&2; exit 3"}}); },
              ThrowsMessage<Error>("sh exited with status 3: oh no"));
  EXPECT_THAT([] { run({.argv = {"no-such-program"}}); }, ThrowsMessage<Error>(HasSubstr("is not installed")));
}

TEST(Run, EndsWhatOverruns) {
  const RunResult result = run({.argv = {"sleep", "600"}, .timeout = 50ms});
  EXPECT_FALSE(result.ok);
  EXPECT_THAT(result.exit_description, HasSubstr("did not end"));
}

TEST(Process, IsRecalledOnlyWhileItLives) {
  Process process = Process::spawn({.argv = {"sleep", "600"}}, {});
  const std::string token = process.token();
  EXPECT_TRUE(Process::recall(token));
  EXPECT_FALSE(Process::recall(token + "0"));
  process.stop(10s);
  EXPECT_EQ(process.exit_description(), "was killed by signal " + std::to_string(SIGTERM));
  EXPECT_FALSE(Process::recall(token));
}

TEST(Workers, GoOnAfterATaskThrows) {
  std::atomic<bool> done = false;
  Workers workers(1);
  workers.submit([] { throw Error(ErrorKind::kFailed, "expected"); });
  workers.submit([&] { done = true; });
  EXPECT_TRUE(poll_until(30s, [&] { return done.load(); }));
}

}  // namespace
}  // namespace hostler
