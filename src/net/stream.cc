#include "net/stream.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "base/error.h"

namespace hostler {
namespace {

constexpr size_t kChunk = size_t{64} * 1024;

std::string tls_failure() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (code == 0 || ERR_SYSTEM_ERROR(code))
    return std::generic_category().message(code == 0 ? errno : ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "unknown cause";
}

void require_loaded(int result, std::string_view what, const fs::path& file) {
  if (result != 1)
    throw Error(ErrorKind::kInvalid, fmt::format("cannot use {} as {}: {}", file.string(), what, tls_failure()));
}

}  // namespace

TlsContext::TlsContext(bool server)
    : context_(SSL_CTX_new(server ? TLS_server_method() : TLS_client_method()), SSL_CTX_free) {
  if (!context_) throw Error(ErrorKind::kFailed, "cannot set up TLS: " + tls_failure());
  SSL_CTX_set_min_proto_version(context_.get(), TLS1_2_VERSION);
  SSL_CTX_set_mode(context_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  // HTTP and SSH both mark their own ends.
  SSL_CTX_set_options(context_.get(), SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
}

TlsContext TlsContext::for_server(const fs::path& certificate_chain, const fs::path& key) {
  TlsContext tls(true);
  SSL_CTX* context = tls.context_.get();
  require_loaded(SSL_CTX_use_certificate_chain_file(context, certificate_chain.c_str()), "a PEM certificate",
                 certificate_chain);
  require_loaded(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM), "the certificate's key", key);
  require_loaded(SSL_CTX_check_private_key(context), "the certificate's key", key);
  return tls;
}

TlsContext TlsContext::for_client(const fs::path& authorities) {
  TlsContext tls(false);
  SSL_CTX_set_verify(tls.context_.get(), SSL_VERIFY_PEER, nullptr);
  require_loaded(authorities.empty() ? SSL_CTX_set_default_verify_paths(tls.context_.get())
                                     : SSL_CTX_load_verify_file(tls.context_.get(), authorities.c_str()),
                 "PEM certificates to trust", authorities);
  return tls;
}

void Stream::start_tls(const TlsContext& context) {
  checked(fcntl(socket_.get(), F_SETFL, O_NONBLOCK), "set up a connection");
  tls_ = {SSL_new(context.context_.get()), SSL_free};
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.get()) != 1)
    throw Error(ErrorKind::kFailed, "cannot set up TLS: " + tls_failure());
}

bool Stream::accept_tls(const TlsContext& context) {
  start_tls(context);
  return insist([&] { return tls_outcome(SSL_accept(tls_.get())); }) > 0;
}

void Stream::connect_tls(const TlsContext& context, const std::string& host) {
  start_tls(context);
  SSL_set_tlsext_host_name(tls_.get(), host.c_str());
  if (SSL_set1_host(tls_.get(), host.c_str()) == 1 && insist([&] { return tls_outcome(SSL_connect(tls_.get())); }) > 0)
    return;
  if (const long verdict = SSL_get_verify_result(tls_.get()); verdict != X509_V_OK) {
    throw Error(ErrorKind::kDenied,
                fmt::format("the certificate of {} is not trusted: {}", host, X509_verify_cert_error_string(verdict)));
  }
  throw Error(ErrorKind::kFailed, fmt::format("cannot speak TLS with {}: {}", host, tls_failure()));
}

Stream::Attempt Stream::tls_outcome(int result) const {
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_NONE:
      return {result, 0};
    case SSL_ERROR_ZERO_RETURN:
      return {0, 0};
    case SSL_ERROR_WANT_READ:
      return {-1, POLLIN};
    case SSL_ERROR_WANT_WRITE:
      return {-1, POLLOUT};
    case SSL_ERROR_SYSCALL:
      return {-1, 0};
    default:
      errno = EPROTO;
      return {-1, 0};
  }
}

Stream::Attempt Stream::try_read(std::span<char> buffer) const {
  if (tls_) return tls_outcome(SSL_read(tls_.get(), buffer.data(), static_cast<int>(std::min(buffer.size(), kChunk))));
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  return {count, static_cast<short>(count < 0 && errno == EAGAIN ? POLLIN : 0)};
}

Stream::Attempt Stream::try_write(std::span<const char> data) const {
  if (tls_) return tls_outcome(SSL_write(tls_.get(), data.data(), static_cast<int>(std::min(data.size(), kChunk))));
  const ssize_t count = send(socket_.get(), data.data(), data.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  return {count, static_cast<short>(count < 0 && errno == EAGAIN ? POLLOUT : 0)};
}

ssize_t Stream::insist(const std::function<Attempt()>& attempt) const {
  while (Clock::now() < deadline_) {
    const auto [count, awaits] = attempt();
    if (awaits == 0) return count;
    pollfd wait{socket_.get(), awaits};
    poll(&wait, 1, static_cast<int>(std::max(std::chrono::ceil<Duration>(deadline_ - Clock::now()), 0ms).count()));
  }
  errno = ETIMEDOUT;
  return -1;
}

ssize_t Stream::read_some(std::span<char> buffer) {
  return insist([&] { return try_read(buffer); });
}

ssize_t Stream::write_some(std::span<const char> data) {
  return insist([&] { return try_write(data); });
}

void Stream::close_gently() {
  if (tls_) SSL_shutdown(tls_.get());
  tls_.reset();
  shutdown(socket_.get(), SHUT_WR);
  set_deadline(2s);
  std::string unwanted(kChunk, '\0');
  while (read_some(unwanted) > 0) {
  }
  socket_.close();
}

void Stream::relay(Stream& a, Stream& b, std::string from_a, const std::function<bool()>& allowed) {
  const std::array<const Stream*, 2> ends{&a, &b};
  // What each end has sent, and the other has yet to take.
  std::array<std::string, 2> held{std::move(from_a), ""};
  std::string buffer(kChunk, '\0');
  for (auto next_check = Clock::now(); Clock::now() < next_check || allowed();) {
    if (Clock::now() >= next_check) next_check = Clock::now() + 1s;
    std::array<pollfd, 2> waits{};
    for (const size_t from : {0, 1}) {
      std::string& data = held.at(from);
      const bool reading = data.empty();
      const Stream& end = *ends.at(reading ? from : 1 - from);
      const auto [count, awaits] = reading ? end.try_read(buffer) : end.try_write(data);
      waits.at(from) = {end.socket_.get(), awaits};
      if (awaits != 0) continue;
      if (count <= 0) return;
      if (reading) data.assign(buffer, 0, count);
      if (!reading) data.erase(0, count);
    }
    if (waits[0].events != 0 && waits[1].events != 0) poll(waits.data(), waits.size(), 1000);
  }
}

}  // namespace hostler
