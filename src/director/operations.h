#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "director/progress.h"
#include "director/store.h"
#include "providers/provider.h"

namespace hostler::director {

// Runs operations, each on its own thread, and one at a time on a cluster.
class Operations {
 public:
  // Takes up the operations that an earlier director left unfinished.
  Operations(Store& store, ProviderSite site);

  // Hold this from reading a cluster until its operation has begun.
  [[nodiscard]] std::unique_lock<std::mutex> lock(const std::string& cluster);
  // Null if none is under way.
  std::shared_ptr<Progress> running(const std::string& cluster);
  // Ends the one under way at its next wait.
  void overtake(const std::string& cluster, const std::string& why);
  api::Operation begin(const stored::Cluster& cluster, const std::string& verb, bool keep_storage = false);

  // Starts a cluster whose controller has stopped, as after a reboot.
  void revive(const std::string& cluster);
  // Waits a moment for a version other than the known one.
  api::Operation get(const std::string& id, int known_version);

 private:
  void launch(const stored::Cluster& cluster, const api::Operation& operation);
  void perform(const stored::Cluster& cluster, Progress& progress);

  Store& store_;
  ProviderSite site_;
  std::mutex mutex_;
  std::map<std::string, std::mutex> cluster_locks_;
  std::map<std::string, std::shared_ptr<Progress>> latest_;
};

}  // namespace hostler::director
