#include "burn_in/login_shell.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"

namespace hostler::burn_in {
namespace {

// Any login shell passes this on unchanged. The profile is read, since sites set up MPI and NCCL there.
constexpr const char* kRemoteCommand = R"sh(bash -lc 'IFS= read -r -d "" program; eval "$program"')sh";

// Scripts run in the background, so that the end of the input is noticed at once.
constexpr const char* kServingLoop = R"sh(
trap '' PIPE
while IFS= read -r -d '' script; do
  { (trap - PIPE; eval "$script") </dev/null 2>&1; echo "hostler-script-ended $?"; } &
done
trap '' TERM HUP
kill 0
clean_up >/dev/null 2>&1
)sh";
constexpr std::string_view kEndMark = "hostler-script-ended ";

Process start(Command ssh, Pipe& requests, Pipe& replies) {
  ssh.argv.emplace_back(kRemoteCommand);
  const Fd in = std::move(requests.read_end);
  const Fd out = std::move(replies.write_end);
  return Process::spawn(ssh, {{STDIN_FILENO, in.get()}, {STDOUT_FILENO, out.get()}, {STDERR_FILENO, out.get()}});
}

}  // namespace

LoginShell::LoginShell(Command ssh, const std::string& prelude, Tick tick)
    : tick_(std::move(tick)), ssh_(start(std::move(ssh), requests_, replies_)) {
  send(prelude + kServingLoop);
  // Past whatever the profile prints.
  run("true", [](const std::string&) {});
}

LoginShell::~LoginShell() {
  requests_.write_end.close();
  if (!ssh_.wait(30s)) ssh_.signal(SIGTERM);
}

void LoginShell::send(const std::string& script) {
  try {
    write_all(requests_.write_end.get(), script + '\0');
  } catch (const Error&) {
    // ssh has ended, and its last words say why.
    while (true) next_line();
  }
}

std::string LoginShell::next_line() {
  constexpr int kTickMilliseconds = 100;
  while (unread_.find('\n') == std::string::npos) {
    tick_();
    pollfd watch{.fd = replies_.read_end.get(), .events = POLLIN};
    if (poll(&watch, 1, kTickMilliseconds) <= 0) continue;
    std::array<char, 4096> buffer{};
    const ssize_t count = read(watch.fd, buffer.data(), buffer.size());
    if (count <= 0) throw Error(ErrorKind::kTransient, "the connection to the login node ended: " + last_line_);
    unread_.append(buffer.data(), count);
  }
  const size_t end = unread_.find('\n');
  last_line_ = printable(std::string_view(unread_).substr(0, end));
  unread_.erase(0, end + 1);
  return last_line_;
}

bool LoginShell::run(const std::string& script, const LineReader& read_line) {
  send(script);
  while (true) {
    const std::string line = next_line();
    const size_t mark = line.find(kEndMark);
    if (mark != 0) read_line(line.substr(0, mark));
    if (mark != std::string::npos) return line.substr(mark + kEndMark.size()) == "0";
  }
}

std::string LoginShell::output(const std::string& script, const std::string& action) {
  std::string text;
  if (run(script, [&](const std::string& line) { text += line + "\n"; })) return text;
  throw Error(ErrorKind::kFailed, fmt::format("cannot {}: {}", action, last_lines(trim(text), 3)));
}

}  // namespace hostler::burn_in
