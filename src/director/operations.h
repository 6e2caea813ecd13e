#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "director/progress.h"
#include "director/store.h"
#include "providers/provider.h"

namespace hostler::director {

// Runs operations, each on its own thread, and on one cluster one at a time in the order that they were begun.
class Operations {
 public:
  // Takes up the operations that an earlier director left unfinished.
  Operations(Store& store, ProviderSite site);

  // Hold this from reading a cluster until its operation has begun. It covers every cluster of the name.
  [[nodiscard]] std::unique_lock<std::mutex> lock(const std::string& name);
  // The one that runs, then those that wait for their turn.
  std::vector<std::shared_ptr<Progress>> under_way(const std::string& uid);
  // Ends them all at their next wait.
  void overtake(const std::string& uid, const std::string& why);
  // `operation` has the verb and what the client said; the rest is filled in.
  api::Operation begin(const stored::Cluster& cluster, api::Operation operation);

  // Starts a cluster whose controller has stopped, as after a reboot, and waits so long for any such start.
  void revive(const Record& record, Duration patience = 0ms);

  // Waits a moment for a version other than the known one.
  api::Operation get(const std::string& id, int known_version = -1);
  // As it is now, given how it was stored.
  api::Operation current(const api::Operation& stored);
  void cancel(const api::Operation& operation);

 private:
  struct Entry {
    std::shared_ptr<Progress> progress;
    // The cluster as it was before, unless an earlier director began the operation.
    RecordPtr previous;
  };

  std::vector<Entry> entries(const std::string& uid);
  std::shared_ptr<Progress> progress_of(const api::Operation& operation);
  void launch(const stored::Cluster& cluster, const api::Operation& operation, const RecordPtr& previous);
  void perform(const stored::Cluster& cluster, Progress& progress);
  bool needs_start(const Record& record);

  Store& store_;
  ProviderSite site_;
  std::mutex mutex_;
  std::array<std::mutex, 256> name_locks_;
  std::map<std::string, std::vector<Entry>> queues_;
};

}  // namespace hostler::director
