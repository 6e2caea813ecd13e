#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/files.h"
#include "base/text.h"
#include "base/time.h"

namespace hostler {

inline constexpr const char* kSystemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// A program in the system's folders. The caller's PATH plays no part: sandboxes see only these.
std::optional<fs::path> find_program(std::string_view name);
fs::path own_program();

struct Command {
  Strings argv;
  // The child gets PATH and these NAME=VALUE entries, and nothing else.
  Strings env;
  std::optional<uid_t> uid;
  // With a uid, where its group has another number.
  std::optional<gid_t> gid;
  // For run() alone.
  std::string input;
  // Instead of the input.
  fs::path input_file;
  Duration timeout = 60s;
};

// A process that stays identified after its id has been reused.
class Process {
 public:
  // In a session of its own. `fds` maps the child's descriptors to ours; standard ones left out are /dev/null.
  static Process spawn(const Command& command, const std::map<int, int>& fds);
  // Both output streams are appended to the file.
  static Process spawn_logged(const Command& command, const fs::path& log);
  static std::optional<Process> attach(pid_t pid);

  // A token by which recall() finds this very process again, from a later run of the program.
  std::string token() const;
  static std::optional<Process> recall(std::string_view token);

  pid_t pid() const { return pid_; }
  // Readable once the process has ended.
  int fd() const { return pidfd_.get(); }
  // True once it has ended.
  bool wait(Duration limit);
  void signal(int number) const;
  // Asks, then kills after the grace time.
  void stop(Duration grace);
  // Kills its whole process group, and waits. For a process from spawn().
  void kill_group();

  // After wait(). The status of a process that was not our child is unknown.
  bool succeeded() const { return status_ == 0; }
  bool was_killed() const { return status_ == -SIGKILL; }
  std::string exit_description() const;

 private:
  Process(pid_t pid, Fd pidfd) : pid_(pid), pidfd_(std::move(pidfd)) {}

  pid_t pid_;
  Fd pidfd_;
  bool ended_ = false;
  // Negative for a signal.
  std::optional<int> status_;
};

struct RunResult {
  bool ok;
  std::string exit_description;
  std::string out;
  std::string err;
};

RunResult run(const Command& command);
// Its standard output. A failure is thrown, with the last lines of what it printed.
std::string run_checked(const Command& command);

// Becomes the program, with this process's environment.
[[noreturn]] void exec_program(Strings argv);

// As a namespace's first process: reaps orphans, and runs `body` in a child, again whenever that ends.
[[noreturn]] void run_as_init(const std::function<void()>& body, const std::function<void()>& after_end = {});

}  // namespace hostler
