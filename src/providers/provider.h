#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/text.h"
#include "proto/api.pb.h"
#include "proto/machine.pb.h"
#include "proto/resolved.pb.h"
#include "providers/fleet.h"
#include "providers/step.h"

namespace hostler {

// What a provider's steps may ask of the steward, once its controller runs. Each waits a moment for it to answer.
struct StewardCalls {
  std::function<void(const resolved::Cluster&)> apply;
  // New credentials for a host.
  std::function<std::string(const std::string& host)> enrol;
  std::function<rpc::ClusterStatus()> status;
};

struct DestroyRequest {
  bool keep_storage = false;
  bool forget_unreachable = false;
  // Those that updates dropped, and that still have hostler on them.
  std::vector<resolved::Host> dropped_hosts;
};

inline constexpr const char* kControllerStep = "controller";

// Everything that one cluster has at a provider, as the director sees it. A provider knows nothing of Slurm's workings.
// Making one costs nothing, and it acts with the credentials of the current_caller() at that moment.
class Provider {
 public:
  virtual ~Provider() = default;

  // All that the cluster needs but what its steward makes. kControllerStep ends with the steward holding the cluster.
  // Google's routes show the steps "network" and "storage/ID" too.
  virtual std::vector<Step> steps(const StewardCalls& steward) = 0;
  // Whether the director is to run the steps again unasked, as after a reboot of its machine. Asked every 2 seconds.
  virtual bool needs_start() { return false; }

  // For `stop`, once the steward has parked the cluster. The steps bring it back. A host stays on.
  virtual void switch_off_controller(const Report& /*report*/) {}
  virtual bool controller_is_off() { return false; }

  // For what an update has dropped, once the steward no longer uses it.
  virtual void delete_storage(const resolved::Storage& storage) = 0;
  virtual void release_host(const resolved::Host& /*host*/) {}
  // Where users find the data. It asks nobody.
  virtual std::string storage_location(const resolved::Storage& storage) = 0;

  // To the machine's sshd.
  virtual Fd connect_ssh(const std::string& machine) = 0;
  // A Unix socket on this machine that leads to the steward. Asked before each call, and may throw kTransient.
  virtual fs::path steward_socket() = 0;
  // The last lines that the controller's agent printed, for when the steward cannot be asked.
  virtual std::string controller_console() = 0;

  // For `doctor`: what may have changed at the provider since the cluster was made.
  virtual std::vector<api::Finding> findings() { return {}; }

  // Stops the steward, then removes all that the cluster made. Returns notes on what was kept.
  virtual Strings destroy(const DestroyRequest& request, const Report& report) = 0;
};

struct ProviderSite {
  // The director's state folder.
  fs::path home;
  // The hostler binary to deliver.
  fs::path program;
};

struct SurveyRequest {
  const model::Cluster& spec;
  // Null for a new cluster, which has no uid yet.
  const resolved::Cluster* before = nullptr;
  bool replace_slurm = false;
};

// For the plan.
struct Survey {
  std::vector<api::Change> changes;
  Strings warnings;
  Strings notes;
  Strings billed;
};

api::Finding make_finding(const std::string& check, bool ok, const std::string& message,
                          const std::string& remedy = {});

std::unique_ptr<Provider> make_provider(const resolved::Cluster& cluster, const ProviderSite& site);
// With what only the provider knows and resolving needs: the machine types of reservations. The spec is valid.
model::Cluster complete_spec(const model::Cluster& spec, const resolved::Cluster* before);
// Before each plan: looks at what is there, changes nothing, and completes `wanted` with what it finds.
// Throws, with every failed check and its remedy, if the cluster cannot be had.
Survey survey(resolved::Cluster& wanted, const SurveyRequest& request, const ProviderSite& site);
// What the director's machine has and lacks for the cluster's provider. Without a cluster: for the default one, in
// depth.
std::vector<api::Finding> check_provider(const resolved::Cluster* cluster, const ProviderSite& site);

// The program for machines of an architecture, "x86_64" or "arm64": this one, or hostler-ARCHITECTURE beside it.
std::optional<fs::path> program_for(const std::string& architecture, const ProviderSite& site);

}  // namespace hostler
