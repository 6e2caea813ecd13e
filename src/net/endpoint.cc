#include "net/endpoint.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <nss.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "net/socket.h"

namespace hostler {
namespace {

bool is_loopback(const sockaddr& address) {
  if (address.sa_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
  return ntohl(reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

// The socket of the first of the endpoint's addresses that `use` succeeds with.
Fd try_addresses(const Endpoint& endpoint, Reach reach, std::string_view action,
                 const std::function<bool(int socket, const addrinfo&)>& use) {
  // A static program cannot safely load the host's other name service modules.
  __nss_configure_lookup("hosts", "files dns");
  const addrinfo hints{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int failure = getaddrinfo(endpoint.host.empty() ? nullptr : endpoint.host.c_str(),
                                  std::to_string(endpoint.port).c_str(), &hints, &first);
  if (failure != 0)
    throw Error(ErrorKind::kFailed, fmt::format("cannot find the host {}: {}", endpoint.host, gai_strerror(failure)));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);

  int cause = 0;
  for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
    if (reach == Reach::kLoopback && !is_loopback(*address->ai_addr))
      throw Error(ErrorKind::kInvalid, endpoint.text() + " is not a loopback address, and so needs TLS");
    Fd candidate(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (candidate && use(candidate.get(), *address)) return candidate;
    cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
  }
  errno = cause;
  throw_errno(fmt::format("{} {}", action, endpoint.text()));
}

Endpoint endpoint_of(const Fd& socket, decltype(getsockname) ask) {
  sockaddr_storage address{};
  socklen_t size = sizeof(address);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (ask(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) == 0) {
    getnameinfo(reinterpret_cast<sockaddr*>(&address), size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  }
  return {host.data(), static_cast<uint16_t>(parse_int(port.data()).value_or(0))};
}

}  // namespace

Endpoint Endpoint::parse(std::string_view text, std::optional<uint16_t> default_port) {
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const int64_t port = colon != std::string_view::npos ? parse_int(text.substr(colon + 1)).value_or(-1)
                       : default_port                  ? *default_port
                                                       : -1;
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const bool sound = std::ranges::all_of(host, [&](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || (bracketed && c == ':');
  });
  if (!sound || port < 0 || port > UINT16_MAX)
    throw Error(ErrorKind::kInvalid, quote(text) + " is not HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080");
  return {std::string(host), static_cast<uint16_t>(port)};
}

std::string Endpoint::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Fd listen_on(const Endpoint& endpoint, Reach reach) {
  return try_addresses(endpoint, reach, "listen on", [](int socket, const addrinfo& address) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    return bind(socket, address.ai_addr, address.ai_addrlen) == 0 && listen(socket, SOMAXCONN) == 0;
  });
}

Fd connect_to(const Endpoint& endpoint, Reach reach, Duration limit) {
  Fd connection = try_addresses(endpoint, reach, "connect to", [&](int socket, const addrinfo& address) {
    set_timeout(socket, limit);
    return connect(socket, address.ai_addr, address.ai_addrlen) == 0;
  });
  set_timeout(connection.get(), 0ms);
  send_at_once(connection);
  return connection;
}

Endpoint own_endpoint(const Fd& socket) { return endpoint_of(socket, getsockname); }

Endpoint peer_endpoint(const Fd& socket) { return endpoint_of(socket, getpeername); }

std::optional<uid_t> loopback_peer_user(const Fd& socket) {
  constexpr uint32_t kLoopbackDevice = 1;
  const auto address = [&](decltype(getsockname) ask) {
    sockaddr_in found{};
    socklen_t size = sizeof(found);
    checked(ask(socket.get(), reinterpret_cast<sockaddr*>(&found), &size), "identify a socket's peer");
    return found;
  };
  // The owner of the socket that is bound to one address and connected to the other.
  const auto owner = [](const sockaddr_in& from, const sockaddr_in& to) -> std::optional<uid_t> {
    const struct {
      nlmsghdr header;
      inet_diag_req_v2 body;
    } question{{sizeof(question), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
               {.sdiag_family = AF_INET,
                .sdiag_protocol = IPPROTO_TCP,
                .id = {from.sin_port,
                       to.sin_port,
                       {from.sin_addr.s_addr},
                       {to.sin_addr.s_addr},
                       kLoopbackDevice,
                       {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
      nlmsghdr header;
      inet_diag_msg body;
    } answer{};
    const Fd kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
    const bool found = send(kernel.get(), &question, sizeof(question), 0) > 0 &&
                       recv(kernel.get(), &answer, sizeof(answer), MSG_DONTWAIT) == sizeof(answer) &&
                       answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    // One that has been closed has no inode, and reads as root's.
    return found && answer.body.idiag_inode != 0 ? std::optional(answer.body.idiag_uid) : std::nullopt;
  };
  const sockaddr_in ours = address(getsockname);
  const sockaddr_in theirs = address(getpeername);
  if (const std::optional<uid_t> user = owner(theirs, ours)) return user;
  if (!owner(ours, theirs)) return std::nullopt;
  throw Error(ErrorKind::kDenied, "no process on this machine has the other end of the connection");
}

void send_at_once(const Fd& socket) {
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
}

}  // namespace hostler
