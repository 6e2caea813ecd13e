#include "api/console/terminal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include <array>

#include "base/crypto.h"
#include "base/error.h"
#include "base/log.h"
#include "net/socket.h"

namespace hostler::api {
namespace {

constexpr Duration kLoginTime = 45s;

// A name for ssh that needs no quoting, wherever the state folder is.
std::string name_for_child(const Fd& file) { return fmt::format("/proc/{}/fd/{}", getpid(), file.get()); }

// What ssh needs only while it logs in.
class LoginFolder {
 public:
  explicit LoginFolder(const Home& home) : path_(home.ssh_key().parent_path() / ("terminal-" + random_hex(8))) {
    make_folder(path_, 0700);
    folder_ = open_file(path_, O_PATH);
  }
  LoginFolder(const LoginFolder&) = delete;
  LoginFolder& operator=(const LoginFolder&) = delete;
  ~LoginFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string file(const char* name) const { return name_for_child(folder_) + "/" + name; }

 private:
  fs::path path_;
  Fd folder_;
};

// With no configuration, no escape character and no prompt, nothing that is typed means anything on this machine.
Strings ssh_command(const Home& home, const LoginFolder& folder, const Terminal::Login& login) {
  write_file(folder.file("known_hosts"), fmt::format("node {}\n", login.access.host_key()));
  Strings options{
      "EscapeChar none",
      "BatchMode yes",
      "PreferredAuthentications publickey",
      "IdentityAgent none",
      "IdentitiesOnly yes",
      "IdentityFile " + folder.file("../") + home.ssh_key().filename().string(),
      fmt::format("ProxyCommand /proc/{}/exe internal terminal-connection {}", getpid(), folder.file("connection")),
      "ProxyUseFdpass yes",
      "HostKeyAlgorithms ssh-ed25519",
      "UserKnownHostsFile " + folder.file("known_hosts"),
      "GlobalKnownHostsFile /dev/null",
      "StrictHostKeyChecking yes",
      "UpdateHostKeys no",
      "KexAlgorithms curve25519-sha256",
      "ServerAliveInterval 30",
      "SetEnv LANG=C.UTF-8",
      "LogLevel ERROR",
  };
  if (!login.certificate.empty()) {
    write_file(folder.file("certificate"), login.certificate + "\n");
    options.push_back("CertificateFile " + folder.file("certificate"));
  }
  const std::optional<fs::path> program = find_program("ssh");
  if (!program) throw Error(ErrorKind::kFailed, "the director's machine has no ssh", "Install OpenSSH's client there.");
  Strings argv{*program, "-F", "none", "-tt", "-l", login.access.login()};
  for (const std::string& option : options) argv.insert(argv.end(), {"-o", option});
  argv.insert(argv.end(), {"--", "node"});
  return argv;
}

// Opening the terminal by name makes it the session's own, so that ssh hears of a new size and of a hang-up.
Process spawn_on(const Fd& device, const Strings& argv) {
  std::array<char, 64> name{};
  if (unlockpt(device.get()) != 0 || ptsname_r(device.get(), name.data(), name.size()) != 0)
    throw_errno("set up a terminal");
  Command command{.argv = {"/bin/sh", "-c", R"(exec "$@" <>"$0")", name.data()}, .env = {"TERM=xterm-256color"}};
  command.argv.insert(command.argv.end(), argv.begin(), argv.end());
  const Fd other_side = open_file(name.data(), O_RDWR | O_NOCTTY);
  return Process::spawn(command, {{STDOUT_FILENO, other_side.get()}, {STDERR_FILENO, other_side.get()}});
}

bool is_raw(const Fd& device) {
  termios modes{};
  return tcgetattr(device.get(), &modes) == 0 && (modes.c_lflag & (ICANON | ISIG)) == 0;
}

}  // namespace

Terminal::Terminal(const Home& home, Login login, int columns, int rows)
    : device_(open_file("/dev/ptmx", O_RDWR | O_NOCTTY)) {
  resize(columns, rows);
  const LoginFolder folder(home);
  const Fd listener = listen_unix(folder.file("connection"), 0600);
  ssh_ = spawn_on(device_, ssh_command(home, folder, login));
  try {
    const bool settled = poll_until(kLoginTime, [&] {
      if (pollfd asked{listener.get(), POLLIN}; login.connection && poll(&asked, 1, 100) == 1) {
        const Fd asker(checked(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept a connection"));
        send_descriptor(asker.get(), login.connection.get());
        login.connection.close();
      }
      return is_raw(device_) || ssh_->wait(0ms);
    });
    if (!settled) throw Error(ErrorKind::kTransient, login.access.node() + " does not answer a login");
  } catch (const Error&) {
    ssh_->kill_group();
    throw;
  }
}

Terminal::~Terminal() {
  try {
    ssh_->kill_group();
  } catch (const std::exception& error) {
    log("{}", error.what());
  }
}

void Terminal::resize(int columns, int rows) const {
  const winsize size{.ws_row = static_cast<uint16_t>(std::clamp(rows, 1, kLargestTerminalSide)),
                     .ws_col = static_cast<uint16_t>(std::clamp(columns, 1, kLargestTerminalSide))};
  checked(ioctl(device_.get(), TIOCSWINSZ, &size), "resize a terminal");
}

std::string Terminal::finish() {
  // ssh closes the terminal a moment before it exits.
  if (pollfd closed{device_.get()}; poll(&closed, 1, 0) == 1) ssh_->wait(1s);
  ssh_->kill_group();
  // That status is ssh's own.
  return ssh_->exit_description().ends_with(" 255") ? "The connection to the node was lost." : "The shell has ended.";
}

void fetch_terminal_connection(const fs::path& socket) {
  send_descriptor(STDOUT_FILENO, receive_descriptor(connect_unix(socket).get()).get());
}

}  // namespace hostler::api
