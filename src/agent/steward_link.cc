#include "agent/steward_link.h"

#include <thread>

#include "agent/logs.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/machine_layout.h"
#include "net/rpc.h"
#include "proto/agent.grpc.pb.h"

namespace hostler::agent {

using Stub = rpc::AgentHub::Stub;

struct StewardLink::Connection {
  explicit Connection(const rpc::AgentCredentials& credentials)
      : stub(tls_channel(
            credentials.steward_address(), layout::kStewardName,
            {credentials.authority_certificate(), {credentials.certificate(), credentials.private_key()}})) {}
  Stub stub;
};

StewardLink::StewardLink(std::function<void(rpc::Orders)> on_orders) : on_orders_(std::move(on_orders)) {}

StewardLink::~StewardLink() = default;

void StewardLink::listen() {
  // The controller's credentials come from the steward, which this agent has only just started.
  while (!poll_until(1min, [] { return fs::exists(layout::kCredentials); })) log("waiting for credentials");
  {
    const std::scoped_lock lock(mutex_);
    connection_ = std::make_unique<Connection>(from_json<rpc::AgentCredentials>(read_file(layout::kCredentials)));
  }
  std::string known_version;
  for (int failures = 0;;) {
    try {
      receive(known_version);
      failures = 0;
    } catch (const std::exception& error) {
      if (failures == 3) log("cannot reach the steward: {}", error.what());
      std::this_thread::sleep_for(20ms * (1 << std::min(failures++, 6)));
    }
  }
}

void StewardLink::receive(std::string& known_version) {
  rpc::AwaitOrdersRequest request;
  request.set_known_version(known_version);
  rpc::AwaitOrdersReply reply = call(connection_->stub, &Stub::AwaitOrders, request, 10min);
  if (reply.has_orders()) {
    known_version = reply.orders().version();
    on_orders_(std::move(*reply.mutable_orders()));
  }
  for (const rpc::LogRequest& wanted : reply.log_requests()) {
    call(connection_->stub, &Stub::SendLog, read_logs(wanted), 30s);
  }
  if (reply.report_wanted()) {
    const std::scoped_lock lock(mutex_);
    send_report();
  }
}

bool StewardLink::report(const rpc::AgentReport& report) {
  const std::scoped_lock lock(mutex_);
  if (delivered_ && same_message(report, report_)) return true;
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
