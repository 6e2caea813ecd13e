#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "net/stream.h"

// HTTP/1.1 over a connected stream, blocking.
namespace hostler {

inline constexpr int kSwitchingProtocols = 101;

struct HttpRequest {
  std::string method;
  // As sent, with its percent escapes.
  std::string path;
  // Decoded.
  std::map<std::string, std::string> query;
  std::string body;
  std::string bearer_token;
  std::string host = "localhost";
  // A server gets the names in lower case.
  std::map<std::string, std::string> headers;
  // A serialised Caller, from hostler's own command line.
  std::string caller;

  // Empty if there is none.
  std::string header(const std::string& name) const;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
  std::map<std::string, std::string> headers;
  // For a client that has not been let in, and so may not hold the connection.
  bool closes = false;
  // Instead of all else: writes its own answer, and has the connection until it returns.
  std::function<void(Stream&)> takes_over;
  // With status 101: a connection for the client. Over a Unix socket it changes hands, and so outlives the server.
  // Otherwise the server relays it, and the stream that brought the response leads to it.
  Fd handed_over;
  // Asked now and then while the server relays.
  std::function<bool()> still_allowed;
  // As a client got it.
  std::string server;
};

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

struct HttpService {
  HttpHandler handle;
  // Sees a request that has a body before that is read, and may refuse it.
  std::function<std::optional<HttpResponse>(const HttpRequest&)> screen;
  // For the Server header.
  std::string name;
  bool relays = false;
};

// Answers requests until the client closes, stays silent or is too slow.
void serve_http(Stream& stream, const HttpService& service);

// Failures of the connection are thrown as kTransient.
HttpResponse send_http(Stream& stream, const HttpRequest& request, Duration limit);

std::string url_encode(std::string_view text);
std::string url_decode(std::string_view text);

}  // namespace hostler
