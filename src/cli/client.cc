#include "cli/client.h"

#include <fmt/core.h>

#include <csignal>
#include <mutex>

#include "api/server.h"
#include "base/caller.h"
#include "base/process.h"
#include "base/uuid.h"
#include "net/socket.h"
#include "proto/access.pb.h"

namespace hostler::cli {
namespace {

// OpenSSL writes without MSG_NOSIGNAL, and standard output must keep the signal's usual effect.
class QuietPipes {
 public:
  QuietPipes() = default;
  QuietPipes(const QuietPipes&) = delete;
  QuietPipes& operator=(const QuietPipes&) = delete;
  ~QuietPipes() { static_cast<void>(std::signal(SIGPIPE, before_)); }

 private:
  sighandler_t before_ = std::signal(SIGPIPE, SIG_IGN);
};

Error error_of(const HttpResponse& response) {
  try {
    return to_error(from_json<api::ErrorReply>(response.body, UnknownFields::kIgnore).error());
  } catch (const Error&) {
    // As from a proxy, or from a server that is not hostler.
    return {ErrorKind::kFailed,
            fmt::format("the server answered with status {}: {}", response.status, quote(printable(response.body)))};
  }
}

}  // namespace

std::string cluster_path(const std::string& cluster, const std::string& part) {
  if (cluster.empty()) throw Error(ErrorKind::kInvalid, "the cluster's name is empty");
  return "clusters/" + url_encode(cluster) + (part.empty() ? "" : "/" + part);
}

Error to_error(const api::Status& status) { return {kind_of_name(status.status()), status.message(), status.hint()}; }

Client::Client(const Options& options)
    : Client(api::Home::from_environment(), Remote::from_environment(), {options.overrides.project, options.location}) {
}

std::string Client::default_project() const {
  const std::string project = scope_.project.empty() && remote_ ? get<api::Token>("caller").project() : scope_.project;
  return project.empty() ? kDefaultProject : project;
}

Stream Client::connect() const {
  if (remote_) return remote_->connect();
  // A director outlives an upgrade for as long as it has clusters.
  static std::once_flag checked;
  std::call_once(checked, [&] {
    api::stop_director_if(
        home_, [](const std::string& name) { return name != api::kTeamServerName && name < api::kOnDemandServerName; });
  });

  Fd connection = connect_unix(home_.socket());
  if (connection) return Stream(std::move(connection));
  home_.create();
  Process director = Process::spawn_logged(
      {.argv = {own_program(), "internal", "director", home_.path}, .env = current_caller().assignments()},
      home_.log());
  // One that ends well has found another director, started at the same moment.
  poll_until(30s, [&] {
    connection = connect_unix(home_.socket());
    return connection || (director.wait(0ms) && !director.succeeded());
  });
  if (!connection) throw Error(ErrorKind::kFailed, "the director did not start: " + tail_file(home_.log(), 2));
  return Stream(std::move(connection));
}

HttpRequest Client::addressed(HttpRequest request) const {
  // An older director refuses a parameter that it does not know, even an empty one.
  std::erase_if(request.query, [](const auto& parameter) { return parameter.second.empty(); });
  if (request.path.starts_with("clusters")) {
    if (!scope_.project.empty()) request.query["project"] = scope_.project;
    if (!scope_.location.empty()) request.query["location"] = scope_.location;
  }
  // With an id, a change that is sent twice is made once.
  if (request.path == "deployments" || (request.method == "DELETE" && request.path.starts_with("clusters")))
    request.query["requestId"] = random_uuid();
  request.path = (remote_ ? remote_->base_path : "") + "/hostler/v1/" + request.path;
  request.caller = (remote_ ? Caller{.sudo_password = current_caller().sudo_password} : current_caller()).serialise();
  if (!remote_) return request;
  request.host = remote_->endpoint.text();
  request.bearer_token = remote_->token;
  return request;
}

std::pair<Stream, HttpResponse> Client::exchange(HttpRequest request) const {
  constexpr int kAttempts = 3;
  constexpr int kFirstError = 300;
  request = addressed(std::move(request));
  const QuietPipes quiet;
  for (int attempt = 1;; ++attempt) {
    Stream stream = connect();
    HttpResponse response;
    try {
      response = send_http(stream, request, 10min);
    } catch (const Error& error) {
      // Every request is safe to repeat, so a director that dies is replaced and asked again.
      if (error.kind() != ErrorKind::kTransient) throw;
      if (attempt < kAttempts) continue;
      throw Error(
          error.kind(), fmt::format("the director does not answer: {}", error.what()),
          remote_ ? "Check HOSTLER_URL, and whether it should start with https://." : "See " + home_.log().string());
    }
    if (response.status >= kFirstError) throw error_of(response);
    return {std::move(stream), std::move(response)};
  }
}

}  // namespace hostler::cli
