#include "net/http.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "net/socket.h"

namespace hostler {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;

// A spec of the largest size may double as JSON.
constexpr size_t kLargestRequest = 24UL << 20;
constexpr size_t kLargestResponse = 1UL << 30;
constexpr Duration kClientSilence = 60s;
constexpr int kHttp11 = 11;
constexpr int kSwitchingProtocols = 101;
constexpr const char* kHandOverProtocol = "hostler-descriptor";

// Beast's stream on a plain descriptor: Asio's own blocking calls ignore a socket's time limits.
class SocketStream {
 public:
  explicit SocketStream(const Fd& socket) : socket_(socket.get()) {}

  template <typename Buffers>
  size_t read_some(const Buffers& buffers, beast::error_code& error) {
    const asio::mutable_buffer buffer = *asio::buffer_sequence_begin(buffers);
    const ssize_t count = TEMP_FAILURE_RETRY(recv(socket_, buffer.data(), buffer.size(), 0));
    if (count != 0) return outcome(count, error);
    error = asio::error::eof;
    return 0;
  }

  template <typename Buffers>
  size_t write_some(const Buffers& buffers, beast::error_code& error) {
    std::vector<iovec> parts;
    for (const asio::const_buffer buffer : beast::buffers_range_ref(buffers)) {
      parts.push_back({const_cast<void*>(buffer.data()), buffer.size()});
    }
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    return outcome(TEMP_FAILURE_RETRY(sendmsg(socket_, &message, MSG_NOSIGNAL)), error);
  }

  // Beast's stream concept asks for the throwing forms, but does not call them.
  template <typename Buffers>
  size_t read_some(const Buffers& buffers);
  template <typename Buffers>
  size_t write_some(const Buffers& buffers);

 private:
  static size_t outcome(ssize_t count, beast::error_code& error) {
    error.assign(count >= 0 ? 0 : errno == EAGAIN ? ETIMEDOUT : errno, boost::system::system_category());
    return count >= 0 ? count : 0;
  }

  int socket_;
};

HttpRequest from_wire(http::request<http::string_body> wire) {
  const std::string target(wire.target());
  const size_t mark = target.find('?');
  HttpRequest request{.method = wire.method_string(), .path = target.substr(0, mark), .body = std::move(wire.body())};
  if (mark == std::string::npos) return request;
  for (const std::string& pair : split_nonempty(replace_all(target.substr(mark + 1), "+", " "), '&')) {
    const size_t equals = pair.find('=');
    request.query[url_decode(pair.substr(0, equals))] =
        equals == std::string::npos ? "" : url_decode(pair.substr(equals + 1));
  }
  return request;
}

bool write_response(SocketStream& stream, int status, std::string body, bool keep_alive) {
  http::response<http::string_body> wire(static_cast<http::status>(status), kHttp11, std::move(body));
  if (status == kSwitchingProtocols) {
    wire.set(http::field::connection, "upgrade");
    wire.set(http::field::upgrade, kHandOverProtocol);
  } else {
    wire.set(http::field::content_type, "application/json");
    wire.keep_alive(keep_alive);
    wire.prepare_payload();
  }
  beast::error_code error;
  http::write(stream, wire, error);
  return !error;
}

}  // namespace

void serve_http(const Fd& connection, const HttpHandler& handler) {
  set_timeout(connection.get(), kClientSilence);
  SocketStream stream(connection);
  beast::flat_buffer buffer;
  for (bool keep_alive = true; keep_alive;) {
    http::request_parser<http::string_body> parser;
    parser.body_limit(kLargestRequest);
    beast::error_code error;
    http::read(stream, buffer, parser, error);
    if (error) {
      if (!parser.got_some()) return;
      const int status = error == http::error::body_limit ? 413 : 400;
      write_response(stream, status,
                     fmt::format(R"({{"error":{{"code":{},"message":"{}","status":"INVALID_ARGUMENT"}}}})", status,
                                 error.message()),
                     false);
      return;
    }
    keep_alive = parser.keep_alive();
    HttpResponse response = handler(from_wire(parser.release()));
    if (!write_response(stream, response.status, std::move(response.body), keep_alive)) return;
    if (response.handed_over) {
      // The client says when it has read the header, or its buffered read would swallow the descriptor.
      read_line(connection.get(), 0);
      send_descriptor(connection.get(), response.handed_over.get());
      return;
    }
  }
}

HttpResponse send_http(const Fd& connection, const HttpRequest& request, Duration limit) {
  std::string target = request.path;
  char separator = '?';
  for (const auto& [key, value] : request.query) {
    target += fmt::format("{}{}={}", std::exchange(separator, '&'), url_encode(key), url_encode(value));
  }
  http::request<http::string_body> wire(http::string_to_verb(request.method), target, kHttp11, request.body);
  wire.set(http::field::host, "localhost");
  wire.set(http::field::content_type, "application/json");
  wire.prepare_payload();

  set_timeout(connection.get(), limit);
  SocketStream stream(connection);
  beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  parser.body_limit(kLargestResponse);
  beast::error_code error;
  http::write(stream, wire, error);
  // A server that refuses a large body answers without reading it all.
  if (!error || error.value() == EPIPE) http::read(stream, buffer, parser, error);
  if (error) throw Error(ErrorKind::kTransient, error.message());

  HttpResponse response{.status = static_cast<int>(parser.get().result_int()), .body = std::move(parser.get().body())};
  if (response.status == kSwitchingProtocols) {
    write_all(connection.get(), "\n");
    response.handed_over = receive_descriptor(connection.get());
  }
  return response;
}

std::string url_encode(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool plain = std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
    encoded += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return encoded;
}

std::string url_decode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i];
    unsigned char escaped = 0;
    if (byte == '%' && i + 2 < text.size() &&
        std::from_chars(&text[i + 1], text.begin() + i + 3, escaped, 16).ptr == text.begin() + i + 3) {
      byte = escaped;
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace hostler
