#pragma once

#include <string>

#include "base/files.h"
#include "base/time.h"
#include "proto/steward.pb.h"
#include "providers/provider.h"

namespace hostler::director {

// Calls a cluster's steward. Throws kTransient if it has not answered within `patience`.
class StewardClient {
 public:
  StewardClient(std::shared_ptr<Provider> provider, Duration patience)
      : provider_(std::move(provider)), patience_(patience) {}

  void apply(const resolved::Cluster& cluster) const;
  void park() const;
  void check(const resolved::Cluster& cluster) const;
  std::string enrol(const std::string& host) const;
  rpc::ClusterStatus status(const std::string& known_version = {}) const;
  // A steward that has only just started has seen no nodes yet. This waits for them, up to the limit.
  rpc::ClusterStatus informed_status(Duration limit) const;
  // After another look at Slurm and the provider.
  rpc::ClusterStatus fresh_status() const;
  resolved::Cluster active() const;
  rpc::JobList jobs() const;
  rpc::Explanation why(const rpc::WhyRequest& request) const;
  rpc::EventList events(const rpc::EventsRequest& request) const;
  rpc::LogList logs(const rpc::LogsRequest& request) const;
  rpc::Usage usage(const rpc::UsageRequest& request) const;

  // Any method of any of the steward's services. Callers include director/steward_call.h.
  template <typename Stub, typename Status, typename Context, typename Request, typename Reply>
  Reply ask(Status (Stub::*method)(Context*, const Request&, Reply*), const Request& request, Duration limit) const;

 private:
  // Runs `attempt` on the steward's socket, again while it fails for a passing cause.
  void insist(const std::function<void(const fs::path& socket)>& attempt) const;

  std::shared_ptr<Provider> provider_;
  Duration patience_;
};

}  // namespace hostler::director
