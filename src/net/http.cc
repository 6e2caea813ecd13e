#include "net/http.h"

#include <fmt/core.h>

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
constexpr size_t kLargestHeader = 16UL << 10;
constexpr size_t kLargestResponse = 1UL << 30;
constexpr size_t kReadAhead = 4096;
constexpr Duration kHeaderTime = 10s;
constexpr Duration kBodyTime = 60s;
constexpr Duration kIdleTime = 60s;
constexpr int kHttp11 = 11;
constexpr int kUnauthorized = 401;
constexpr int kUnavailable = 503;
constexpr const char* kCallerField = "Hostler-Caller";
constexpr const char* kHandOverProtocol = "hostler-descriptor";
constexpr const char* kRelayProtocol = "hostler-relay";

// A Stream as Beast wants one. Asio's own blocking calls have no time limits.
class BeastStream {
 public:
  explicit BeastStream(Stream& stream) : stream_(stream) {}

  template <typename Buffers>
  size_t read_some(const Buffers& buffers, beast::error_code& error) {
    const asio::mutable_buffer buffer = *asio::buffer_sequence_begin(buffers);
    const ssize_t count = stream_.read_some({static_cast<char*>(buffer.data()), buffer.size()});
    if (count != 0) return outcome(count, error);
    error = asio::error::eof;
    return 0;
  }

  // Gathered, so that a header and its body leave in one packet.
  template <typename Buffers>
  size_t write_some(const Buffers& buffers, beast::error_code& error) {
    constexpr size_t kMostGathered = 64UL << 10;
    std::string data(std::min(asio::buffer_size(buffers), kMostGathered), '\0');
    asio::buffer_copy(asio::buffer(data), buffers);
    return outcome(stream_.write_some(data), error);
  }

  // Beast's stream concept asks for the throwing forms, but does not call them.
  template <typename Buffers>
  size_t read_some(const Buffers& buffers);
  template <typename Buffers>
  size_t write_some(const Buffers& buffers);

 private:
  static size_t outcome(ssize_t count, beast::error_code& error) {
    error.assign(count > 0 ? 0 : count == 0 ? EPIPE : errno, boost::system::system_category());
    return count > 0 ? count : 0;
  }

  Stream& stream_;
};

// All but the body.
HttpRequest from_wire(const http::request<http::string_body>& wire) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string target(wire.target());
  const size_t mark = target.find('?');
  HttpRequest request{.method = wire.method_string(), .path = target.substr(0, mark)};
  const std::string_view authorization = wire[http::field::authorization];
  if (lower(authorization.substr(0, kScheme.size())) == kScheme)
    request.bearer_token = trim(authorization.substr(kScheme.size()));
  request.host = wire[http::field::host];
  for (const auto& field : wire) {
    std::string& value = request.headers[lower(field.name_string())];
    if (!value.empty()) value += field.name() == http::field::cookie ? "; " : ", ";
    value += std::string_view(field.value());
  }
  request.caller = url_decode(wire[kCallerField]);
  if (mark == std::string::npos) return request;
  for (const std::string& pair : split_nonempty(replace_all(target.substr(mark + 1), "+", " "), '&')) {
    const size_t equals = pair.find('=');
    request.query[url_decode(pair.substr(0, equals))] =
        equals == std::string::npos ? "" : url_decode(pair.substr(equals + 1));
  }
  return request;
}

HttpResponse unreadable(const beast::error_code& error) {
  const auto [status, message] =
      error == http::error::body_limit     ? std::pair<int, std::string>{413, "the body is larger than 24 MB"}
      : error == http::error::header_limit ? std::pair<int, std::string>{431, "the header is larger than 16 KB"}
      : error == boost::system::errc::timed_out
          ? std::pair<int, std::string>{408, "a header may take 10 seconds, and a body 60"}
          : std::pair<int, std::string>{400, "not valid HTTP: " + error.message()};
  return {status,
          fmt::format(R"({{"error":{{"code":{},"message":"{}","status":"INVALID_ARGUMENT"}}}})", status, message)};
}

class ServerConnection {
 public:
  ServerConnection(Stream& stream, const HttpService& service) : stream_(stream), service_(service) {}

  void serve() {
    for (Duration patience = kHeaderTime; await_request(patience); patience = kIdleTime) {
      HttpResponse response = answer();
      if (response.takes_over) return response.takes_over(stream_);
      // Only a client that was let in may hold a connection.
      if (response.closes || response.status == kUnauthorized || response.status == kUnavailable) keep_alive_ = false;
      if (!write(response)) return;
      if (response.handed_over) return pass_on(response);
      if (!keep_alive_) return stream_.close_gently();
    }
  }

 private:
  bool await_request(Duration patience) {
    if (buffer_.size() > 0) return true;
    stream_.set_deadline(patience);
    beast::error_code error;
    buffer_.commit(wire_.read_some(buffer_.prepare(kReadAhead), error));
    return !error;
  }

  HttpResponse answer() {
    http::request_parser<http::string_body> parser;
    parser.header_limit(kLargestHeader);
    parser.body_limit(kLargestRequest);
    keep_alive_ = false;
    beast::error_code error;
    stream_.set_deadline(kHeaderTime);
    http::read_header(wire_, buffer_, parser, error);
    if (error) return unreadable(error);

    HttpRequest request = from_wire(parser.get());
    if (!parser.is_done()) {
      if (auto refusal = service_.screen ? service_.screen(request) : std::nullopt) return std::move(*refusal);
      stream_.set_deadline(kBodyTime);
      if (beast::iequals(parser.get()[http::field::expect], "100-continue"))
        stream_.write_some(std::string_view("HTTP/1.1 100 Continue\r\n\r\n"));
      http::read(wire_, buffer_, parser, error);
      if (error) return unreadable(error);
      request.body = std::move(parser.get().body());
    }
    // A client expects no body in answer to HEAD, and would take ours for the next response.
    keep_alive_ = parser.keep_alive() && parser.get().method() != http::verb::head;
    return service_.handle(request);
  }

  bool write(HttpResponse& response) {
    http::response<http::string_body> wire(static_cast<http::status>(response.status), kHttp11,
                                           std::move(response.body));
    wire.set(http::field::server, service_.name);
    if (response.status == kUnauthorized) wire.set(http::field::www_authenticate, "Bearer");
    if (response.status == kSwitchingProtocols) {
      wire.set(http::field::connection, "upgrade");
      wire.set(http::field::upgrade, service_.relays ? kRelayProtocol : kHandOverProtocol);
    } else {
      wire.set(http::field::content_type, response.content_type);
      wire.set("X-Content-Type-Options", "nosniff");
      wire.set(http::field::cache_control, "no-store");
      for (const auto& [name, value] : response.headers) wire.set(name, value);
      wire.keep_alive(keep_alive_);
      wire.prepare_payload();
    }
    beast::error_code error;
    stream_.set_deadline(kBodyTime);
    http::write(wire_, wire, error);
    return !error;
  }

  void pass_on(HttpResponse& response) {
    // The client sends a byte when it has read the header, or its buffered read would swallow what follows.
    if (!await_request(kHeaderTime)) return;
    buffer_.consume(1);
    if (!service_.relays) return send_descriptor(stream_.socket().get(), response.handed_over.get());
    Stream other(std::move(response.handed_over));
    Stream::relay(stream_, other, {static_cast<const char*>(buffer_.data().data()), buffer_.size()},
                  response.still_allowed);
  }

  Stream& stream_;
  const HttpService& service_;
  BeastStream wire_{stream_};
  beast::flat_buffer buffer_;
  bool keep_alive_ = false;
};

}  // namespace

std::string HttpRequest::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

void serve_http(Stream& stream, const HttpService& service) { ServerConnection(stream, service).serve(); }

HttpResponse send_http(Stream& stream, const HttpRequest& request, Duration limit) {
  std::string target = request.path;
  char separator = '?';
  for (const auto& [key, value] : request.query) {
    target += fmt::format("{}{}={}", std::exchange(separator, '&'), url_encode(key), url_encode(value));
  }
  http::request<http::string_body> wire(http::string_to_verb(request.method), target, kHttp11, request.body);
  wire.set(http::field::host, request.host);
  wire.set(http::field::content_type, "application/json");
  if (!request.bearer_token.empty()) wire.set(http::field::authorization, "Bearer " + request.bearer_token);
  for (const auto& [name, value] : request.headers) wire.set(name, value);
  if (!request.caller.empty()) wire.set(kCallerField, url_encode(request.caller));
  wire.prepare_payload();

  stream.set_deadline(limit);
  BeastStream connection(stream);
  beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  parser.body_limit(kLargestResponse);
  beast::error_code error;
  http::write(connection, wire, error);
  // A server that refuses a large body answers without reading it all.
  if (!error || error.value() == EPIPE) http::read(connection, buffer, parser, error);
  if (error) throw Error(ErrorKind::kTransient, error.message());

  HttpResponse response{.status = static_cast<int>(parser.get().result_int()),
                        .body = std::move(parser.get().body()),
                        .server = parser.get()[http::field::server]};
  if (response.status != kSwitchingProtocols) return response;
  checked(stream.write_some(std::string_view("\n")), "take over a connection");
  if (parser.get()[http::field::upgrade] == kHandOverProtocol) {
    set_timeout(stream.socket().get(), limit);
    response.handed_over = receive_descriptor(stream.socket().get());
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
