#include "base/process.h"

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

namespace hostler {
namespace {

// For this thread and what it starts.
bool take_away_pidfd_open() {
  std::array<sock_filter, 4> filter{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                     BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pidfd_open, 0, 1),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{.len = filter.size(), .filter = filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0 &&
         syscall(SYS_pidfd_open, getpid(), 0) < 0;
}

TEST(Process, WorksOnAKernelWithoutPidfds) {
  std::thread([] {
    ASSERT_TRUE(take_away_pidfd_open());
    EXPECT_EQ(run({.argv = {"sh", "-c", "exit 3"}}).exit_description, "exited with status 3");
    Process sleeper = Process::spawn({.argv = {"sleep", "600"}}, {});
    const std::string token = sleeper.token();
    EXPECT_FALSE(sleeper.wait(0ms));
    Process::recall(token).value().signal(SIGTERM);
    ASSERT_TRUE(sleeper.wait(1min));
    EXPECT_EQ(sleeper.exit_description(), "was killed by signal 15");
    EXPECT_FALSE(Process::recall(token));
  }).join();
}

}  // namespace
}  // namespace hostler
