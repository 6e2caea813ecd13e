#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/files.h"
#include "base/time.h"

struct ssl_st;
struct ssl_ctx_st;

namespace hostler {

// The settings of one side of TLS 1.2 or later. Files are PEM, and one that cannot be used is thrown as kInvalid.
class TlsContext {
 public:
  static TlsContext for_server(const fs::path& certificate_chain, const fs::path& key);
  // Trusts the authorities in the file or, without one, the system's.
  static TlsContext for_client(const fs::path& authorities);

 private:
  friend class Stream;
  explicit TlsContext(bool server);

  std::shared_ptr<ssl_ctx_st> context_;
};

// A connected socket, with or without TLS. Every wait ends at the deadline, so a slow peer gains nothing by trickling.
class Stream {
 public:
  explicit Stream(Fd socket) : socket_(std::move(socket)) {}

  const Fd& socket() const { return socket_; }
  void set_deadline(Duration from_now) { deadline_ = Clock::now() + from_now; }

  bool accept_tls(const TlsContext& context);
  // Verifies that the peer is this host.
  void connect_tls(const TlsContext& context, const std::string& host);

  // As recv() and send(); a passed deadline is ETIMEDOUT.
  ssize_t read_some(std::span<char> buffer);
  ssize_t write_some(std::span<const char> data);

  // Closing with data unread would reset the connection, and the peer could lose what was last written.
  void close_gently();

  // Copies both ways until either side ends, or `allowed`, which is asked every second, says no.
  static void relay(Stream& a, Stream& b, std::string from_a, const std::function<bool()>& allowed);

 private:
  // A try that could not go on has the poll() events to wait for.
  struct Attempt {
    ssize_t count;
    short awaits;
  };
  Attempt try_read(std::span<char> buffer) const;
  Attempt try_write(std::span<const char> data) const;
  Attempt tls_outcome(int result) const;
  ssize_t insist(const std::function<Attempt()>& attempt) const;
  void start_tls(const TlsContext& context);

  Fd socket_;
  std::shared_ptr<ssl_st> tls_;
  Clock::time_point deadline_ = Clock::now();
};

}  // namespace hostler
