#include "net/websocket.h"

#include <fcntl.h>

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <thread>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "net/socket.h"

namespace hostler {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
namespace websocket = beast::websocket;
using Executor = asio::io_context::executor_type;

constexpr size_t kLargestMessage = 64UL << 10;
// A ping goes out after half of it, which is before a proxy's usual minute.
constexpr Duration kSilenceLimit = 100s;
constexpr Duration kClosingTime = 5s;

int copy_of(int fd) { return checked(fcntl(fd, F_DUPFD_CLOEXEC, 0), "copy a descriptor"); }

// Speaks the protocol on a plain socket.
class Bridge {
 public:
  Bridge(const Fd& socket, const WebSocketEnd& end)
      : end_(end),
        client_(io_.get_executor(), asio::local::stream_protocol(), copy_of(socket.get())),
        device_(io_.get_executor(), copy_of(end.device)) {}

  void run(const HttpRequest& request) {
    if (accept(request)) {
      read_client();
      read_device();
      watch();
      io_.run();
    }
    finish();
  }

  // From any thread.
  void stop() { io_.stop(); }

 private:
  bool accept(const HttpRequest& request) {
    constexpr int kHttp11 = 11;
    http::request<http::empty_body> handshake(http::verb::get, "/", kHttp11);
    for (const auto& [name, value] : request.headers) handshake.set(name, value);
    client_.set_option(websocket::stream_base::timeout{kClosingTime, kSilenceLimit, true});
    client_.set_option(websocket::stream_base::decorator([this](websocket::response_type& response) {
      response.set(http::field::server, "hostler");
      response.set(http::field::sec_websocket_protocol, end_.protocol);
    }));
    client_.read_message_max(kLargestMessage);
    client_.binary(true);
    beast::error_code error;
    client_.accept(handshake, error);
    return !error;
  }

  void read_client() {
    input_.clear();
    client_.async_read(input_, [this](beast::error_code error, size_t) {
      if (finished_) return;
      if (error) return stop();
      if (client_.got_text()) return take_text();
      // A device that has ended says so to its reader, after its last output.
      asio::async_write(device_, input_.cdata(), [this](beast::error_code, size_t) { read_client(); });
    });
  }

  void take_text() {
    try {
      paused_ = end_.on_text({static_cast<const char*>(input_.cdata().data()), input_.size()}).value_or(paused_);
    } catch (const Error&) {
      return close(websocket::close_code::bad_payload, "That is not a control message.");
    }
    read_device();
    read_client();
  }

  void read_device() {
    if (paused_ || sending_ || finished_) return;
    sending_ = true;
    device_.async_read_some(asio::buffer(output_), [this](beast::error_code error, size_t count) {
      if (finished_) return;
      if (error) return close(websocket::close_code::normal, "");
      client_.async_write(asio::const_buffer(output_.data(), count), [this](beast::error_code failure, size_t) {
        sending_ = false;
        if (!failure) read_device();
      });
    });
  }

  void watch() {
    timer_.expires_after(1s);
    timer_.async_wait([this](beast::error_code) {
      if (finished_ && Clock::now() > *finished_ + kClosingTime) return stop();
      if (!finished_ && !client_.is_open()) return stop();
      if (!finished_ && !end_.still_allowed()) close(websocket::close_code::policy_error, "You are signed out.");
      watch();
    });
  }

  std::string finish() {
    if (finished_) return "";
    finished_ = Clock::now();
    return end_.finish();
  }

  void close(websocket::close_code code, const std::string& reason) {
    const std::string result = finish();
    const std::string told = (reason.empty() ? result : reason).substr(0, websocket::reason_string::static_capacity);
    client_.async_close({code, told}, [this](beast::error_code) { stop(); });
  }

  const WebSocketEnd& end_;
  beast::flat_buffer input_;
  std::string output_ = std::string(kLargestMessage, '\0');
  asio::io_context io_{1};
  websocket::stream<asio::basic_stream_socket<asio::local::stream_protocol, Executor>, false> client_;
  asio::posix::basic_stream_descriptor<Executor> device_;
  asio::steady_timer timer_{io_};
  bool paused_ = false;
  bool sending_ = false;
  std::optional<Clock::time_point> finished_;
};

}  // namespace

Strings websocket_protocols(const HttpRequest& request) {
  if (request.method != "GET" || lower(request.header("upgrade")) != "websocket") return {};
  return split_nonempty(replace_all(request.header("sec-websocket-protocol"), " ", ""), ',');
}

// A Stream, which may have TLS, is not for Asio. So this thread relays it to a socket that is.
void serve_websocket(Stream& stream, const HttpRequest& request, const WebSocketEnd& end) {
  auto [outer, inner] = socket_pair();
  Bridge bridge(inner, end);
  std::atomic<Clock::time_point> deadline = Clock::time_point::max();
  std::thread worker([&, socket = inner.get()] {
    try {
      bridge.run(request);
    } catch (const std::exception& error) {
      log("a WebSocket failed: {}", error.what());
    }
    shutdown(socket, SHUT_WR);
    deadline = Clock::now() + kClosingTime;
  });
  Stream plain(std::move(outer));
  Stream::relay(stream, plain, "", [&] { return Clock::now() < deadline.load(); });
  bridge.stop();
  worker.join();
  stream.close_gently();
}

}  // namespace hostler
