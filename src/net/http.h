#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/files.h"
#include "base/time.h"

// HTTP/1.1 over a connected socket, blocking. Bodies are JSON.
namespace hostler {

struct HttpRequest {
  std::string method;
  // As sent, with its percent escapes.
  std::string path;
  // Decoded.
  std::map<std::string, std::string> query;
  std::string body;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  // With status 101: a connection that changes hands over the Unix socket, and so outlives the server.
  Fd handed_over;
};

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

// Answers requests until the client closes or stays silent.
void serve_http(const Fd& connection, const HttpHandler& handler);

// Failures of the connection are thrown as kTransient.
HttpResponse send_http(const Fd& connection, const HttpRequest& request, Duration limit);

std::string url_encode(std::string_view text);
std::string url_decode(std::string_view text);

}  // namespace hostler
