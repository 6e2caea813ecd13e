#include "net/socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <thread>

#include "base/error.h"
#include "base/log.h"

namespace hostler {
namespace {

Fd unix_socket() { return Fd(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket")); }

sockaddr_un unix_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  return address;
}

// One byte of data, with room for one descriptor.
struct DescriptorMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

}  // namespace

ShortPath::ShortPath(const fs::path& path)
    : file_(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)),
      short_(fmt::format("/proc/self/fd/{}", file_.get())) {}

Fd listen_unix(const fs::path& path, mode_t mode) {
  const std::string action = "listen on " + path.string();
  const ShortPath folder(path.parent_path() / ".");
  const sockaddr_un address = unix_address(folder.string() / path.filename());
  Fd listener = unix_socket();
  unlink(path.c_str());
  checked(bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)), action);
  checked(chmod(path.c_str(), mode), action);
  checked(listen(listener.get(), SOMAXCONN), action);
  return listener;
}

Fd connect_unix(const fs::path& path) {
  const ShortPath short_path(path);
  const sockaddr_un address = unix_address(short_path.string());
  Fd connection = unix_socket();
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) < 0) return {};
  return connection;
}

pid_t peer_process(const Fd& connection) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  checked(getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size), "identify a socket's peer");
  return peer.pid;
}

std::pair<Fd, Fd> socket_pair() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair");
  return {Fd(ends[0]), Fd(ends[1])};
}

void admit_until_shut(const Fd& listener, const std::function<ConnectionHandler(const Fd&)>& admit) {
  while (true) {
    try {
      const int accepted = accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC);
      if (accepted < 0 && errno == EINVAL) return;
      Fd connection(checked(accepted, "accept a connection"));
      ConnectionHandler chosen = admit(connection);
      if (!chosen) continue;
      std::thread([handle = std::move(chosen), connection = std::move(connection)]() mutable {
        try {
          handle(std::move(connection));
        } catch (const std::exception& error) {
          log("{}", error.what());
        }
      }).detach();
    } catch (const std::exception& error) {
      // Out of descriptors or threads: those in use will end.
      log("{}", error.what());
      std::this_thread::sleep_for(100ms);
    }
  }
}

void serve_connections(const Fd& listener, const ConnectionHandler& handle) {
  admit_until_shut(listener, [&](const Fd&) { return handle; });
  throw Error(ErrorKind::kFailed, "a socket has stopped listening");
}

void set_timeout(int socket, Duration limit) {
  const timeval time{.tv_sec = limit / 1s, .tv_usec = (limit % 1s) / 1us};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof(time));
  setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof(time));
}

std::string read_line(int socket, size_t longest) {
  std::string line;
  char next = 0;
  while (checked(TEMP_FAILURE_RETRY(read(socket, &next, 1)), "read from a socket") == 1 && next != '\n') {
    if (line.size() == longest) throw Error(ErrorKind::kInvalid, "the line is too long");
    line += next;
  }
  return line;
}

void send_descriptor(int socket, int fd) {
  DescriptorMessage message;
  cmsghdr* control = CMSG_FIRSTHDR(&message.header);
  control->cmsg_level = SOL_SOCKET;
  control->cmsg_type = SCM_RIGHTS;
  control->cmsg_len = CMSG_LEN(sizeof(fd));
  std::memcpy(CMSG_DATA(control), &fd, sizeof(fd));
  checked(sendmsg(socket, &message.header, MSG_NOSIGNAL), "pass on a connection");
}

Fd receive_descriptor(int socket) {
  DescriptorMessage message;
  checked(TEMP_FAILURE_RETRY(recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC)), "receive a connection");
  const cmsghdr* control = CMSG_FIRSTHDR(&message.header);
  if (control == nullptr || control->cmsg_type != SCM_RIGHTS) return {};
  int fd = -1;
  std::memcpy(&fd, CMSG_DATA(control), sizeof(fd));
  return Fd(fd);
}

}  // namespace hostler
