#include "cli/client.h"

#include <fmt/core.h>

#include "base/process.h"
#include "net/socket.h"

namespace hostler::cli {

std::string cluster_path(const std::string& cluster, const std::string& part) {
  if (cluster.empty()) throw Error(ErrorKind::kInvalid, "the cluster's name is empty");
  return "clusters/" + url_encode(cluster) + (part.empty() ? "" : "/" + part);
}

Error to_error(const api::Status& status) { return {kind_of_name(status.status()), status.message(), status.hint()}; }

Fd Client::connect() const {
  Fd connection = connect_unix(home_.socket());
  if (connection) return connection;
  home_.create();
  Process director = Process::spawn_logged({.argv = {own_program(), "internal", "director", home_.path}}, home_.log());
  // One that ends well has found another director, started at the same moment.
  poll_until(30s, [&] {
    connection = connect_unix(home_.socket());
    return connection || (director.wait(0ms) && !director.succeeded());
  });
  if (!connection) throw Error(ErrorKind::kFailed, "the director did not start: " + tail_file(home_.log(), 2));
  return connection;
}

HttpResponse Client::send(HttpRequest request) const {
  constexpr int kAttempts = 3;
  constexpr int kFirstError = 400;
  request.path = "/hostler/v1/" + request.path;
  HttpResponse response;
  for (int attempt = 1;; ++attempt) {
    try {
      response = send_http(connect(), request, 10min);
      break;
    } catch (const Error& error) {
      // Every request is safe to repeat, so a director that dies is replaced and asked again.
      if (error.kind() != ErrorKind::kTransient) throw;
      if (attempt == kAttempts) {
        throw Error(error.kind(), fmt::format("the director does not answer: {}", error.what()),
                    "See " + home_.log().string());
      }
    }
  }
  if (response.status < kFirstError) return response;
  throw to_error(from_json<api::ErrorReply>(response.body, UnknownFields::kIgnore).error());
}

}  // namespace hostler::cli
