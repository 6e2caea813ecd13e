#include "director/operations.h"

#include <thread>

#include "base/crypto.h"
#include "base/json.h"
#include "base/log.h"
#include "director/lifecycle.h"
#include "net/socket.h"
#include "spec/machines.h"

namespace hostler::director {
namespace {

bool controller_runs(const resolved::Cluster& cluster, Provider& provider) {
  if (connect_unix(provider.steward_socket())) return true;
  try {
    return std::ranges::any_of(provider.list_machines(), [&](const rpc::Machine& machine) {
      return machine.running() && machine.name() == controller_name(cluster);
    });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Operations::Operations(Store& store, ProviderSite site) : store_(store), site_(std::move(site)) {
  for (const std::string& name : store_.cluster_names()) {
    const auto cluster = store_.cluster(name);
    for (const api::Operation& last : store_.operations(name, 1)) {
      if (cluster && !last.done()) launch(*cluster, last);
    }
  }
}

std::unique_lock<std::mutex> Operations::lock(const std::string& cluster) {
  std::unique_lock table(mutex_);
  std::mutex& own = cluster_locks_[cluster];
  table.unlock();
  return std::unique_lock(own);
}

std::shared_ptr<Progress> Operations::running(const std::string& cluster) {
  const std::scoped_lock table(mutex_);
  const auto found = latest_.find(cluster);
  return found == latest_.end() || found->second->await_done(0ms) ? nullptr : found->second;
}

void Operations::overtake(const std::string& cluster, const std::string& why) {
  const auto progress = running(cluster);
  if (!progress) return;
  progress->cancel(why);
  if (!progress->await_done(4min))
    throw Error(ErrorKind::kConflict, "an earlier operation on the cluster has not ended");
}

api::Operation Operations::begin(const stored::Cluster& cluster, const std::string& verb, bool keep_storage) {
  api::Operation operation;
  operation.set_id(random_hex(12));
  operation.set_cluster(cluster.resolved().name());
  operation.set_verb(verb);
  operation.set_keep_storage(keep_storage);
  *operation.mutable_create_time() = timestamp_now();
  store_.begin(cluster, operation);
  launch(cluster, operation);
  return operation;
}

void Operations::launch(const stored::Cluster& cluster, const api::Operation& operation) {
  const auto progress = std::make_shared<Progress>(operation);
  {
    const std::scoped_lock table(mutex_);
    latest_[operation.cluster()] = progress;
  }
  std::thread([this, cluster, progress, verb = operation.verb()] {
    log("{}: {} begins", cluster.resolved().name(), verb);
    std::optional<Error> failure;
    try {
      perform(cluster, *progress);
    } catch (const std::exception& error) {
      failure = Error::from(error);
    }
    log("{}: {} {}", cluster.resolved().name(), verb, failure ? std::string("failed: ") + failure->what() : "is done");
    progress->finish(failure, [this](const api::Operation& outcome) { store_.finish(outcome); });
  }).detach();
}

void Operations::perform(const stored::Cluster& cluster, Progress& progress) {
  constexpr int kAttempts = 3;
  const auto provider = make_provider(cluster.resolved(), site_);
  for (int attempt = 1;; ++attempt) {
    try {
      if (progress.now().verb() == "delete") return tear_down(*provider, progress);
      return bring_up(cluster, *provider, store_, progress);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kTransient || attempt == kAttempts) throw;
      log("{}: {}", cluster.resolved().name(), error.what());
    }
  }
}

void Operations::revive(const std::string& cluster) {
  constexpr int kSecondsBetweenTries = 30;
  const auto stopped = [&] {
    auto record = running(cluster) ? std::nullopt : store_.cluster(cluster);
    return record && !controller_runs(record->resolved(), *make_provider(record->resolved(), site_)) ? record
                                                                                                     : std::nullopt;
  };
  // Asked first without the lock, so that reading a cluster never waits for a deploy's plan.
  if (!stopped()) return;
  const auto held = lock(cluster);
  const auto record = stopped();
  if (!record) return;
  for (const api::Operation& last : store_.operations(cluster, 1)) {
    const bool just_failed =
        last.verb() == "start" && last.has_error() && unix_seconds() < last.end_time().seconds() + kSecondsBetweenTries;
    if (last.verb() == "delete" || just_failed) return;
  }
  begin(*record, "start");
}

api::Operation Operations::get(const std::string& id, int known_version) {
  const auto stored = store_.operation(id);
  if (!stored) throw Error(ErrorKind::kNotFound, "there is no operation " + quote(id));
  std::unique_lock table(mutex_);
  const auto found = latest_.find(stored->cluster());
  const auto progress = found == latest_.end() ? nullptr : found->second;
  table.unlock();
  if (progress && progress->now().id() == id) return progress->next(known_version, 200ms);
  return store_.operation(id).value_or(*stored);
}

}  // namespace hostler::director
