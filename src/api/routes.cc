#include "api/routes.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include "base/json.h"

namespace hostler::api {
namespace {

constexpr std::string_view kPrefix = "/hostler/v1/";

struct Call {
  const HttpRequest& request;
  const Backend& backend;
  // What the pattern's star matched.
  std::string name;

  std::string text(const std::string& key) const {
    const auto found = request.query.find(key);
    return found == request.query.end() ? "" : found->second;
  }

  int number(const std::string& key, int absent, int least, int most) const {
    if (text(key).empty()) return absent;
    const auto value = parse_int(text(key));
    if (value && *value >= least && *value <= most) return static_cast<int>(*value);
    throw Error(ErrorKind::kInvalid, fmt::format("{} must be a number from {} to {}", key, least, most));
  }

  google::protobuf::Timestamp time(const std::string& key) const {
    google::protobuf::Timestamp value;
    if (google::protobuf::util::TimeUtil::FromString(text(key), &value)) return value;
    throw Error(ErrorKind::kInvalid, key + " must be an RFC 3339 time");
  }

  bool flag(const std::string& key) const {
    if (text(key).empty() || text(key) == "false" || text(key) == "true") return text(key) == "true";
    throw Error(ErrorKind::kInvalid, key + " must be true or false");
  }
};

struct Route {
  std::string_view method;
  std::string_view pattern;
  Strings parameters;
  HttpResponse (*handle)(const Call&);
};

HttpResponse ok(const google::protobuf::Message& message) { return {.body = to_json(message)}; }

HttpResponse list_events(const Call& call) {
  rpc::EventsRequest request;
  request.set_limit(call.number("limit", 100, 1, 50'000));
  if (!call.text("after").empty()) *request.mutable_after() = call.time("after");
  return ok(call.backend.inspector.events(call.name, request));
}

HttpResponse report_usage(const Call& call) {
  rpc::UsageRequest request;
  if (!call.text("since").empty()) *request.mutable_since() = call.time("since");
  if (!call.text("until").empty()) *request.mutable_until() = call.time("until");
  if (request.has_until() && request.since().seconds() > request.until().seconds()) {
    throw Error(ErrorKind::kInvalid, "since is later than until");
  }
  return ok(call.backend.inspector.usage(call.name, request));
}

HttpResponse read_logs(const Call& call) {
  rpc::LogsRequest request;
  request.set_node(printable(call.text("node")));
  request.set_unit(printable(call.text("unit")));
  request.set_lines(call.number("lines", 20, 1, 10'000));
  return ok(call.backend.inspector.logs(call.name, request));
}

const std::vector<Route>& routes() {
  static const std::vector<Route> table{
      {"GET", "health", {}, [](const Call&) { return HttpResponse{.body = "{}"}; }},
      {"GET", "doctor", {}, [](const Call& c) { return ok(c.backend.inspector.doctor("")); }},
      {"POST",
       "deployments",
       {},
       [](const Call& c) { return ok(c.backend.deployer.deploy(from_json<DeployRequest>(c.request.body))); }},
      {"GET",
       "operations/*",
       {"wait"},
       [](const Call& c) { return ok(c.backend.operations.get(c.name, c.number("wait", -1, 0, INT_MAX))); }},
      {"GET", "clusters", {}, [](const Call& c) { return ok(c.backend.inspector.list()); }},
      {"GET",
       "clusters/*",
       {"storedOnly"},
       [](const Call& c) { return ok(c.backend.inspector.describe(c.name, !c.flag("storedOnly"))); }},
      {"DELETE",
       "clusters/*",
       {"keepStorage"},
       [](const Call& c) { return ok(c.backend.deployer.remove(c.name, c.flag("keepStorage"))); }},
      {"GET",
       "clusters/*/nodes",
       {"wait"},
       [](const Call& c) { return ok(c.backend.inspector.nodes(c.name, printable(c.text("wait")))); }},
      {"GET", "clusters/*/events", {"after", "limit"}, list_events},
      {"GET", "clusters/*/logs", {"node", "unit", "lines"}, read_logs},
      {"GET", "clusters/*/usage", {"since", "until"}, report_usage},
      {"GET",
       "clusters/*/why",
       {"subject"},
       [](const Call& c) { return ok(c.backend.inspector.why(c.name, printable(c.text("subject")))); }},
      {"GET", "clusters/*/doctor", {}, [](const Call& c) { return ok(c.backend.inspector.doctor(c.name)); }},
      {"GET",
       "clusters/*/ssh",
       {"node"},
       [](const Call& c) { return ok(c.backend.inspector.ssh_access(c.name, c.text("node"))); }},
      {"POST",
       "clusters/*/ssh",
       {"node"},
       [](const Call& c) {
         return HttpResponse{.status = 101, .handed_over = c.backend.inspector.connect_ssh(c.name, c.text("node"))};
       }},
  };
  return table;
}

// What the star stands for, if the path fits.
std::optional<std::string> match(std::string_view pattern, const Strings& path) {
  const Strings parts = split(pattern, '/');
  if (parts.size() != path.size()) return std::nullopt;
  std::string name;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] != "*" ? parts[i] != path[i] : path[i].empty()) return std::nullopt;
    if (parts[i] == "*") name = url_decode(path[i]);
  }
  return name;
}

HttpResponse dispatch(const HttpRequest& request, const Backend& backend) {
  const Strings path = request.path.starts_with(kPrefix) ? split(request.path.substr(kPrefix.size()), '/') : Strings();
  for (const Route& route : routes()) {
    const auto name = route.method == request.method ? match(route.pattern, path) : std::nullopt;
    if (!name) continue;
    for (const auto& [key, value] : request.query) {
      if (std::ranges::find(route.parameters, key) == route.parameters.end()) {
        throw Error(ErrorKind::kInvalid, "this route takes no parameter " + quote(key));
      }
    }
    return route.handle({request, backend, *name});
  }
  throw Error(ErrorKind::kNotFound, fmt::format("there is no route {} {}", request.method, quote(request.path)));
}

}  // namespace

HttpResponse route(const HttpRequest& request, const Backend& backend) {
  try {
    return dispatch(request, backend);
  } catch (const std::exception& thrown) {
    const Error error = Error::from(thrown);
    ErrorReply reply;
    *reply.mutable_error() = director::to_status(error);
    reply.mutable_error()->set_code(code_of(error.kind()).http);
    return {.status = reply.error().code(), .body = to_json(reply)};
  }
}

}  // namespace hostler::api
