#include "net/remote_shell.h"

#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/crypto.h"
#include "base/error.h"
#include "base/side_effect.h"
#include "net/socket.h"

namespace hostler {
namespace {

// A login's own start-up files may print first.
constexpr std::string_view kBegins = "hostler: begins\n";
constexpr std::string_view kAsRoot = "hostler: as root\n";

// The password is tried alone first, or sudo would take the input's lines for further tries.
constexpr const char* kBecomeRoot = R"sh(IFS= read -r password
[ "$(id -u)" != 0 ] || exec sh -c "$script"
command -v sudo >/dev/null || { echo "sudo is not installed" >&2; exit 1; }
if sudo -n true 2>/dev/null; then exec sudo -n sh -c "$script"; fi
[ -n "$password" ] || exec sudo -n true
printf '%s\n' "$password" | sudo -S -k -p '' true || exit
{ printf '%s\n' "$password"; cat; } | sudo -S -k -p '' sh -c "$script"
)sh";

// One plain line, which any login shell passes on as it is.
std::string command_line(const std::string& script) {
  return fmt::format("sh -c 'eval \"$(echo {} | base64 -d)\"'", absl::Base64Escape(script));
}

std::string printing(std::string_view mark) { return fmt::format("printf %s {}\n", shell_quote(mark)); }

bool cut_through(std::string_view mark, std::string& text) {
  const size_t found = text.find(mark);
  if (found != std::string::npos) text.erase(0, found + mark.size());
  return found != std::string::npos;
}

std::string said(const RunResult& result, size_t lines) {
  Strings all = split_nonempty(replace_all(result.err, "\r", ""), '\n');
  // What ssh adds when a proxy has failed says nothing, unless it is all there is.
  const auto is_echo = [](const std::string& line) {
    return line.starts_with("kex_exchange_identification") || line.starts_with("Connection closed by UNKNOWN");
  };
  if (!std::ranges::all_of(all, is_echo)) std::erase_if(all, is_echo);
  const std::string text = printable(last_lines(join(all, "\n"), lines));
  return text.empty() ? "ssh " + result.exit_description : replace_all(text, "\n", " ");
}

// OpenSSH has one exit status for every failure, and no translations.
Error connection_error(const std::string& destination, const RunResult& result) {
  const auto mentions = [&](const char* words) { return result.err.find(words) != std::string::npos; };
  const std::string by_hand = fmt::format("`ssh {}`", destination);
  if (mentions("IDENTIFICATION HAS CHANGED"))
    return {ErrorKind::kDenied, "its host key has changed", by_hand + " says where the old one is."};
  if (mentions("Host key verification failed"))
    return {ErrorKind::kDenied, "its host key is not known", "Run " + by_hand + " once, and check the key."};
  if (mentions("Permission denied (")) {
    return {ErrorKind::kDenied, said(result, 1),
            by_hand + " must log in without a question; see ssh-copy-id and ssh-add."};
  }
  return {ErrorKind::kTransient, said(result, 2), "Try " + by_hand + "."};
}

Fd exclusive(const fs::path& file) {
  Fd lock = open_file(file, O_RDWR | O_CREAT, 0600);
  checked(TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)), "lock a connection");
  return lock;
}

}  // namespace

RemoteShell::RemoteShell(SshTarget target, fs::path folder, Caller caller)
    : target_(std::move(target)), folder_(std::move(folder)), caller_(std::move(caller)) {}

std::string RemoteShell::file(const char* extension) const {
  return fmt::format("./{}.{}", fingerprint(target_.destination + "\n" + join(target_.options, "\n")), extension);
}

// From within the folder, because a socket's path holds 107 characters.
Command RemoteShell::ssh(const Strings& words) const {
  Command command{.argv = {"env", "-C", folder_}, .env = caller_.assignments()};
  std::erase_if(command.env, [](const std::string& assignment) { return assignment.starts_with("PATH="); });
  if (const auto path = caller_.variable("PATH")) command.argv.push_back("PATH=" + *path);
  command.argv.insert(command.argv.end(), {"ssh", "-S", file("control")});
  command.argv.insert(command.argv.end(), words.begin(), words.end());
  return command;
}

// Where the shared connection has gone, this fails rather than make another.
Command RemoteShell::over_connection(const Strings& words) const {
  Strings all{"-F", "none", "-T", "-o", "ProxyCommand=false", "machine"};
  all.insert(all.end(), words.begin(), words.end());
  return ssh(all);
}

void RemoteShell::open() const {
  if (connect_unix(folder_ / file("control"))) return;
  const Fd lock = exclusive(folder_ / file("lock"));
  // A login outlives a director that is killed. Of two at once, one would stay for good, as no master.
  const fs::path login_lock = fs::absolute(folder_ / file("login"));
  exclusive(login_lock);
  if (connect_unix(folder_ / file("control"))) return;
  fs::remove(folder_ / file("control"));
  fs::remove(folder_ / file("socket"));

  const auto log_in = [&](Strings words, const Strings& command) {
    words.insert(words.begin(), target_.options.begin(), target_.options.end());
    for (const char* option : {"BatchMode=yes", "ConnectTimeout=7", "ServerAliveInterval=10", "ServerAliveCountMax=3",
                               "ClearAllForwardings=yes", "ForwardAgent=no", "ForwardX11=no", "PermitLocalCommand=no",
                               "RemoteCommand=none", "LogLevel=ERROR"}) {
      words.insert(words.end(), {"-o", option});
    }
    words.insert(words.end(), {"-T", "--", target_.destination});
    words.insert(words.end(), command.begin(), command.end());
    Command login = ssh(words);
    login.argv.insert(login.argv.begin(), {"flock", "--close", login_lock});
    login.timeout = 45s;
    return hostler::run(login);
  };
  const RunResult result = log_in({"-f", "-N", "-o", "ControlMaster=yes", "-o", "ControlPersist=60"}, {});
  if (result.ok) return;
  // ControlPersist silences a jump host or a proxy command, which may be the one that knows the cause.
  if (result.err.find("Connection closed") != std::string::npos) {
    const RunResult plain = log_in({"-o", "ControlMaster=no", "-o", "ControlPersist=no"}, {"true"});
    if (!plain.ok) throw connection_error(target_.destination, plain);
  }
  throw connection_error(target_.destination, result);
}

RunResult RemoteShell::run(const RemoteCommand& command) const {
  Command remote = over_connection({command_line(printing(kBegins) + command.script)});
  remote.input = command.input;
  remote.input_file = command.input_file;
  remote.timeout = command.timeout;
  for (bool first = true;; first = false) {
    open();
    RunResult result = hostler::run(remote);
    if (cut_through(kBegins, result.out)) return result;
    // The machine may have restarted since the connection was made.
    close();
    if (!first) throw Error(ErrorKind::kTransient, "its shell ran no command: " + said(result, 2));
  }
}

RunResult RemoteShell::run_as_root(const RemoteCommand& command) const {
  const SideEffect effect(fmt::format("run on {}: {}", target_.destination, command.script));
  const std::string script =
      fmt::format("{}PATH={}; export PATH; cd /; umask 022\n{}", printing(kAsRoot), kSystemPath, command.script);
  RunResult result = run({fmt::format("export LC_ALL=C\nscript={}\n{}", shell_quote(script), kBecomeRoot),
                          caller_.sudo_password + "\n" + command.input, command.timeout});
  if (cut_through(kAsRoot, result.out)) return result;
  if (caller_.sudo_password.empty()) {
    throw Error(ErrorKind::kDenied, "cannot become root: " + said(result, 1),
                "Pass --ask-sudo-password, or log in as root or as a user who may use sudo.");
  }
  throw Error(ErrorKind::kDenied, "cannot become root: " + said(result, 1),
              "Check the password, and that this user may use sudo.");
}

Fd RemoteShell::connect(uint16_t port, const std::string& host) const {
  open();
  auto [ours, theirs] = socket_pair();
  Process relay = Process::spawn(over_connection({"-W", fmt::format("{}:{}", host, port)}),
                                 {{STDIN_FILENO, theirs.get()}, {STDOUT_FILENO, theirs.get()}});
  std::thread([relay = std::move(relay)]() mutable {
    while (!relay.wait(1h)) {
    }
  }).detach();
  return std::move(ours);
}

fs::path RemoteShell::forward(const std::string& remote_socket) const {
  fs::path socket = (folder_ / file("socket")).lexically_normal();
  open();
  const Fd lock = exclusive(folder_ / file("lock"));
  if (fs::exists(socket)) return socket;
  const RunResult result = hostler::run(over_connection({"-O", "forward", "-L", file("socket") + ":" + remote_socket}));
  if (!result.ok) throw Error(ErrorKind::kTransient, said(result, 2));
  return socket;
}

void RemoteShell::close() const {
  if (!fs::exists(folder_ / file("lock"))) return;
  const Fd lock = exclusive(folder_ / file("lock"));
  hostler::run(over_connection({"-O", "exit"}));
  // It removes its socket as it ends, which must not be the next one's.
  poll_until(5s, [&] { return !connect_unix(folder_ / file("control")); });
  fs::remove(folder_ / file("socket"));
}

}  // namespace hostler
