#include "agent/steward_link.h"

#include <thread>

#include "agent/logs.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/machine_layout.h"
#include "base/process.h"
#include "net/endpoint.h"
#include "net/rpc.h"
#include "proto/agent.grpc.pb.h"

namespace hostler::agent {

using Stub = rpc::AgentHub::Stub;

namespace {

// A static program cannot safely load the machine's name service modules, so getent asks them.
std::string numeric_address(const std::string& address) {
  Endpoint endpoint = Endpoint::parse(address);
  if (endpoint.host.find_first_not_of("0123456789.") == std::string::npos) return address;
  const RunResult found = run({.argv = {"getent", "ahostsv4", endpoint.host}});
  if (!found.ok) throw Error(ErrorKind::kTransient, fmt::format("the name {} is not known", endpoint.host));
  endpoint.host = found.out.substr(0, found.out.find(' '));
  return endpoint.text();
}

}  // namespace

struct StewardLink::Connection {
  Connection(std::string origin, const rpc::AgentCredentials& credentials, const std::string& address)
      : origin(std::move(origin)),
        stub(tls_channel(address, layout::kStewardName,
                         {credentials.authority_certificate(), {credentials.certificate(), credentials.private_key()}},
                         fs::exists(layout::kSettings))) {}

  // What it was made from.
  std::string origin;
  Stub stub;
};

StewardLink::StewardLink(OnNews on_news) : on_news_(std::move(on_news)) {}

StewardLink::~StewardLink() = default;

void StewardLink::listen() {
  // The controller's credentials come from the steward, which this agent has only just started.
  while (!poll_until(1min, [] { return fs::exists(layout::kCredentials); })) log("waiting for credentials");
  std::string known_version;
  for (int failures = 0;;) {
    try {
      // A host gets new credentials when it is enrolled again, and a controller that is made anew another address.
      if ((!connection_ || failures > 0) && connect()) known_version.clear();
      receive(known_version);
      failures = 0;
    } catch (const std::exception& error) {
      if (failures == 3) log("cannot reach the steward: {}", error.what());
      std::this_thread::sleep_for(20ms * (1 << std::min(failures++, 6)));
    }
  }
}

bool StewardLink::connect() {
  const std::string text = read_file(layout::kCredentials);
  const auto credentials = from_json<rpc::AgentCredentials>(text);
  const std::string address = numeric_address(credentials.steward_address());
  const bool is_another = !connection_ || connection_->origin != address + text;
  // Calls on a channel that has failed return at once, and gRPC then advances its handshake only every five seconds.
  auto connection = std::make_unique<Connection>(address + text, credentials, address);
  const std::scoped_lock lock(mutex_);
  connection_ = std::move(connection);
  if (is_another) delivered_ = false;
  return is_another;
}

void StewardLink::receive(std::string& known_version) {
  rpc::AwaitOrdersRequest request;
  request.set_known_version(known_version);
  rpc::AwaitOrdersReply reply = call(connection_->stub, &Stub::AwaitOrders, request, 10min);
  if (reply.has_orders()) {
    known_version = reply.orders().version();
    on_news_(std::move(*reply.mutable_orders()));
  }
  for (const rpc::LogRequest& wanted : reply.log_requests()) {
    call(connection_->stub, &Stub::SendLog, read_logs(wanted), 30s);
  }
  if (reply.report_wanted()) {
    on_news_(std::nullopt);
    const std::scoped_lock lock(mutex_);
    send_report();
  }
}

bool StewardLink::report(const rpc::AgentReport& report) {
  const std::scoped_lock lock(mutex_);
  if (delivered_ && report.SerializeAsString() == report_.SerializeAsString()) return true;
  report_ = report;
  return send_report();
}

bool StewardLink::send_report() {
  delivered_ = false;
  if (!connection_) return false;
  try {
    call(connection_->stub, &Stub::Report, report_, 5s);
    delivered_ = true;
  } catch (const Error&) {
    // listen() logs that the steward is away, and the caller tries again.
    return false;
  }
  return true;
}

}  // namespace hostler::agent
