#include "agent/startup_script.h"

#include <gmock/gmock.h>

#include "base/json.h"

namespace hostler::agent {
namespace {

class Runners : public testing::Test {
 protected:
  void run(const std::string& fields) {
    const auto orders =
        from_json<rpc::Orders>(R"({"startupRevision": "boot", "startupTimeoutSeconds": 100, )" + fields + "}");
    ASSERT_TRUE(poll_until(100s, [&] {
      script_.advance(orders);
      return !script_.process();
    }));
  }

  TemporaryFolder folder_;
  fs::path staged_ = folder_.path() / "runners";
  StartupScript script_{folder_.path(), folder_.path() / "log", staged_};
};

TEST_F(Runners, ShareAFolderAndGetTheirArguments) {
  run(R"("runners": [{"type": "DATA", "destination": "in/bytes", "base64Content": "AP8="},
    {"type": "SHELL", "destination": "copy", "args": " one\n two", "content": "#!/bin/sh\ncd ${0%/*}; cp in/bytes $2"}])");

  EXPECT_TRUE(script_.succeeded()) << script_.failure();
  EXPECT_EQ(read_file(staged_ / "two"), std::string("\0\xFF", 2));
}

TEST_F(Runners, TheFirstFailureEndsThemAndShowsOnlyItsOwnOutput) {
  run(R"("startupScript": "#!/bin/sh\necho fine", "runners": [
    {"type": "SHELL", "destination": "bad", "content": "#!/bin/sh\necho broken; exit 3"},
    {"type": "DATA", "destination": "later"}])");

  EXPECT_EQ(script_.failure(), "the start-up runner \"bad\" exited with status 3");
  EXPECT_EQ(script_.output(), "broken");
  EXPECT_FALSE(fs::exists(staged_ / "later"));
}

TEST_F(Runners, NewOrdersEndThoseThatStillRun) {
  script_.advance(from_json<rpc::Orders>(
      R"({"startupRevision": "old", "startupTimeoutSeconds": 1000, "startupScript": "#!/bin/sh\nsleep 1000"})"));
  ASSERT_TRUE(script_.process());

  run(R"("runners": [{"type": "DATA", "destination": "new"}])");

  EXPECT_TRUE(script_.succeeded()) << script_.failure();
  EXPECT_TRUE(fs::exists(staged_ / "new"));
}

TEST_F(Runners, AFileThatCannotBeWrittenIsNamed) {
  run(R"("runners": [{"type": "DATA", "destination": "a"}, {"type": "DATA", "destination": "a/b"}])");

  EXPECT_THAT(script_.failure(), testing::StartsWith("the start-up runner \"a/b\" failed: cannot make the folder"));
  EXPECT_EQ(script_.output(), "");
}

}  // namespace
}  // namespace hostler::agent
