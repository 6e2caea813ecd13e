#include "director/steward_client.h"

#include <thread>

#include "base/error.h"
#include "base/side_effect.h"
#include "director/steward_call.h"
#include "proto/steward.grpc.pb.h"

namespace hostler::director {

using Stub = rpc::Steward::Stub;

void StewardClient::insist(const std::function<void(const fs::path& socket)>& attempt) const {
  const auto deadline = Clock::now() + patience_;
  while (true) {
    try {
      const fs::path socket = provider_->steward_socket();
      poll_until(std::chrono::ceil<Duration>(deadline - Clock::now()),
                 [&] { return static_cast<bool>(connect_unix(socket)); });
      return attempt(socket);
    } catch (const Error& error) {
      // Every call is safe to repeat, so a steward that restarts meanwhile is asked again.
      if (error.kind() != ErrorKind::kTransient || Clock::now() >= deadline) throw;
    }
    // A tunnel takes connections while nothing listens at its far end.
    std::this_thread::sleep_for(50ms);
  }
}

void StewardClient::apply(const resolved::Cluster& cluster) const {
  const SideEffect effect("give the steward the cluster");
  ask(&Stub::Apply, cluster, 3min);
}

void StewardClient::park() const {
  const SideEffect effect("ask the steward to park");
  ask(&Stub::Park, google::protobuf::Empty(), 30s);
}

void StewardClient::check(const resolved::Cluster& cluster) const { ask(&Stub::Check, cluster, 3min); }

std::string StewardClient::enrol(const std::string& host) const {
  rpc::Enrolment request;
  request.set_name(host);
  return ask(&Stub::Enrol, request, 1min).credentials();
}

rpc::ClusterStatus StewardClient::status(const std::string& known_version) const {
  rpc::StatusRequest request;
  request.set_known_version(known_version);
  return ask(&Stub::GetStatus, request, 10s);
}

rpc::ClusterStatus StewardClient::informed_status(Duration limit) const {
  rpc::ClusterStatus latest;
  poll_until(limit, [&] {
    latest = status();
    return !latest.nodes().empty() || !latest.problem().empty();
  });
  return latest;
}

rpc::ClusterStatus StewardClient::fresh_status() const {
  rpc::StatusRequest request;
  request.set_fresh(true);
  return ask(&Stub::GetStatus, request, 10s);
}

resolved::Cluster StewardClient::active() const { return ask(&Stub::GetActive, google::protobuf::Empty(), 30s); }

rpc::JobList StewardClient::jobs() const { return ask(&Stub::ListJobs, google::protobuf::Empty(), 1min); }

rpc::Explanation StewardClient::why(const rpc::WhyRequest& request) const { return ask(&Stub::Why, request, 1min); }

rpc::EventList StewardClient::events(const rpc::EventsRequest& request) const {
  return ask(&Stub::ListEvents, request, 30s);
}

rpc::LogList StewardClient::logs(const rpc::LogsRequest& request) const { return ask(&Stub::ReadLogs, request, 30s); }

rpc::Usage StewardClient::usage(const rpc::UsageRequest& request) const { return ask(&Stub::GetUsage, request, 10min); }

}  // namespace hostler::director
