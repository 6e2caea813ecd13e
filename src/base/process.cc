#include "base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "base/error.h"
#include "base/log.h"

namespace hostler {
namespace {

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string require_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  if (const auto path = find_program(name)) return *path;
  throw Error(ErrorKind::kFailed, fmt::format("the program {} is not installed", name), "Run `hostler doctor`.");
}

// The fields of /proc/PID/stat after the name; none if there is no such process.
Strings stat_fields(pid_t pid) {
  const Fd file(open(fmt::format("/proc/{}/stat", pid).c_str(), O_RDONLY | O_CLOEXEC));
  std::string stat(1024, '\0');
  if (!file || read(file.get(), stat.data(), stat.size()) <= 0) return {};
  return split(stat.substr(stat.rfind(") ") + 2), ' ');
}

constexpr size_t kStartTimeAfterName = 19;

// In clock ticks since the boot; empty if there is no such process.
std::string start_time(pid_t pid) {
  const Strings fields = stat_fields(pid);
  return fields.empty() ? "" : fields.at(kStartTimeAfterName);
}

// For a kernel without pidfd_open, as Rocky Linux 8's may be: a pipe that a thread closes when the process has ended.
Fd watch_by_polling(pid_t pid) {
  const std::string started = start_time(pid);
  if (started.empty()) return {};
  Pipe pipe;
  std::thread([pid, started, end = std::move(pipe.write_end)] {
    pollfd abandoned{.fd = end.get()};
    for (int pause = 1; poll(&abandoned, 1, pause) <= 0; pause = std::min(pause + 2, 250)) {
      const Strings fields = stat_fields(pid);
      if (fields.empty() || fields.front() == "Z" || fields.at(kStartTimeAfterName) != started) return;
    }
  }).detach();
  return std::move(pipe.read_end);
}

Fd memory_file() { return Fd(checked(memfd_create("hostler", MFD_CLOEXEC), "make a memory file")); }

std::string read_from_start(const Fd& file) {
  lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get());
}

}  // namespace

std::optional<fs::path> find_program(std::string_view name) {
  for (const std::string& folder : split(kSystemPath, ':')) {
    fs::path path = fs::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

fs::path own_program() { return fs::read_symlink("/proc/self/exe"); }

Process Process::spawn(const Command& command, const std::map<int, int>& fds) {
  Strings argv = command.argv;
  argv.front() = require_program(argv.front());
  if (command.uid) {
    argv.insert(argv.begin(), {require_program("setpriv"), fmt::format("--reuid={}", *command.uid),
                               fmt::format("--regid={}", command.gid.value_or(*command.uid)), "--clear-groups", "--"});
  }
  Strings env = command.env;
  env.push_back(fmt::format("PATH={}", kSystemPath));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Copies above every target, so that one dup2 cannot overwrite the source of the next.
  const int first_closed = std::max(3, fds.empty() ? 0 : fds.rbegin()->first + 1);
  std::vector<Fd> copies;
  for (int target = 0; target < first_closed; ++target) {
    if (const auto source = fds.find(target); source != fds.end()) {
      copies.emplace_back(fcntl(source->second, F_DUPFD_CLOEXEC, first_closed));
      posix_spawn_file_actions_adddup2(&actions, copies.back().get(), target);
    } else {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, first_closed);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int failure =
      posix_spawn(&pid, argv.front().c_str(), &actions, &attributes, pointers_to(argv).data(), pointers_to(env).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  const std::string action = "start " + command.argv.front();
  if (failure != 0) {
    errno = failure;
    throw_errno(action);
  }
  auto process = attach(pid);
  if (!process) throw_errno(action);
  return std::move(*process);
}

Process Process::spawn_logged(const Command& command, const fs::path& log) {
  const Fd file = open_file(log, O_WRONLY | O_CREAT | O_APPEND, 0640);
  return spawn(command, {{STDOUT_FILENO, file.get()}, {STDERR_FILENO, file.get()}});
}

std::optional<Process> Process::attach(pid_t pid) {
  Fd pidfd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!pidfd && errno == ENOSYS) pidfd = watch_by_polling(pid);
  if (!pidfd) return std::nullopt;
  return Process(pid, std::move(pidfd));
}

std::string Process::token() const { return fmt::format("{} {}", pid_, start_time(pid_)); }

std::optional<Process> Process::recall(std::string_view token) {
  const auto pid = parse_int(token.substr(0, token.find(' ')));
  auto process = pid ? attach(static_cast<pid_t>(*pid)) : std::nullopt;
  if (!process || process->token() != token || process->wait(0ms)) return std::nullopt;
  return process;
}

bool Process::wait(Duration limit) {
  if (ended_) return true;
  pollfd watch{.fd = fd(), .events = POLLIN};
  if (TEMP_FAILURE_RETRY(poll(&watch, 1, static_cast<int>(limit.count()))) <= 0) return false;
  ended_ = true;
  siginfo_t info{};
  if (waitid(P_PIDFD, fd(), &info, WEXITED) == 0 || (errno != ECHILD && waitid(P_PID, pid_, &info, WEXITED) == 0))
    status_ = info.si_code == CLD_EXITED ? info.si_status : -info.si_status;
  return true;
}

void Process::signal(int number) const {
  if (syscall(SYS_pidfd_send_signal, fd(), number, nullptr, 0) == 0 || (errno != ENOSYS && errno != EBADF)) return;
  pollfd ended{.fd = fd(), .events = POLLIN};
  if (poll(&ended, 1, 0) == 0) kill(pid_, number);
}

void Process::stop(Duration grace) {
  if (grace > 0ms) signal(SIGTERM);
  if (wait(grace)) return;
  signal(SIGKILL);
  if (!wait(60s)) throw Error(ErrorKind::kTransient, fmt::format("process {} does not end when killed", pid_));
}

void Process::kill_group() {
  if (!ended_) kill(-pid_, SIGKILL);
  stop(0ms);
}

std::string Process::exit_description() const {
  if (!status_) return "ended";
  return *status_ >= 0 ? fmt::format("exited with status {}", *status_)
                       : fmt::format("was killed by signal {}", -*status_);
}

RunResult run(const Command& command) {
  // Files rather than pipes: nothing can fill up, and a daemon that the command leaves behind holds nothing open.
  const Fd in = command.input_file.empty() ? memory_file() : open_file(command.input_file, O_RDONLY);
  const Fd out = memory_file();
  const Fd err = memory_file();
  write_all(in.get(), command.input);
  lseek(in.get(), 0, SEEK_SET);
  Process process =
      Process::spawn(command, {{STDIN_FILENO, in.get()}, {STDOUT_FILENO, out.get()}, {STDERR_FILENO, err.get()}});
  const bool in_time = process.wait(command.timeout);
  if (!in_time) process.kill_group();
  return {.ok = process.succeeded(),
          .exit_description =
              in_time ? process.exit_description() : "did not end within " + format_duration(command.timeout / 1s),
          .out = read_from_start(out),
          .err = read_from_start(err)};
}

std::string run_checked(const Command& command) {
  RunResult result = run(command);
  if (result.ok) return std::move(result.out);
  const std::string said = printable(last_lines(trim(result.err.empty() ? result.out : result.err), 5));
  throw Error(ErrorKind::kFailed,
              fmt::format("{} {}{}{}", command.argv.front(), result.exit_description, said.empty() ? "" : ": ", said));
}

void exec_program(Strings argv) {
  const std::string action = "run " + argv.front();
  execvp(argv.front().c_str(), pointers_to(argv).data());
  throw_errno(action);
}

void run_as_init(const std::function<void()>& body, const std::function<void()>& after_end) {
  while (true) {
    const auto started = Clock::now();
    const pid_t child = checked(fork(), "fork");
    if (child == 0) {
      try {
        body();
      } catch (const std::exception& error) {
        log("{}", error.what());
      }
      _exit(1);
    }
    while (::wait(nullptr) != child) {
    }
    log("process {} ended; starting it again", child);
    if (after_end) after_end();
    std::this_thread::sleep_until(started + 1s);
  }
}

}  // namespace hostler
