#include "director/operations.h"

#include <thread>

#include "base/caller.h"
#include "base/crypto.h"
#include "base/json.h"
#include "base/log.h"
#include "director/effects.h"
#include "director/lifecycle.h"
#include "director/windows.h"

namespace hostler::director {
namespace {

constexpr size_t kMostUnderWay = 16;
constexpr const char* kCancelledOnRequest = "the operation was cancelled";

// In Google's form, which sorts by time.
std::string new_id(const google::protobuf::Timestamp& now) {
  return fmt::format("operation-{}{:03}-{}-{}-{}", now.seconds(), now.nanos() / 1'000'000, random_hex(7).substr(1),
                     random_hex(4), random_hex(4));
}

void await_turn(const std::vector<std::shared_ptr<Progress>>& earlier, Progress& progress) {
  const auto wait = [&](const Report& report) {
    for (const auto& other : earlier) {
      while (!other->await_done(50ms)) report("waiting for the " + other->now().verb() + " to end");
    }
  };
  if (!earlier.empty()) progress.perform({{"turn", "Earlier operations", {}, wait}});
  progress.start();
}

}  // namespace

Operations::Operations(Store& store, ProviderSite site) : store_(store), site_(std::move(site)) {
  for (const api::Operation& operation : store_.unfinished_operations()) {
    if (const RecordPtr record = store_.cluster(operation.cluster_uid())) launch(record->cluster, operation, nullptr);
  }
}

std::unique_lock<std::mutex> Operations::lock(const std::string& name) {
  return std::unique_lock(name_locks_.at(std::hash<std::string>()(name) % name_locks_.size()));
}

std::vector<Operations::Entry> Operations::entries(const std::string& uid) {
  const std::scoped_lock table(mutex_);
  const auto found = queues_.find(uid);
  if (found == queues_.end()) return {};
  std::erase_if(found->second, [](const Entry& entry) { return entry.progress->await_done(0ms); });
  if (!found->second.empty()) return found->second;
  queues_.erase(found);
  return {};
}

std::vector<std::shared_ptr<Progress>> Operations::under_way(const std::string& uid) {
  std::vector<std::shared_ptr<Progress>> list;
  for (const Entry& entry : entries(uid)) list.push_back(entry.progress);
  return list;
}

void Operations::overtake(const std::string& uid, const std::string& why) {
  const auto list = under_way(uid);
  // From the back, so that none gets its turn.
  std::for_each(list.rbegin(), list.rend(), [&](const auto& progress) { progress->cancel(why); });
  for (const auto& progress : list) {
    if (!progress->await_done(4min))
      throw Error(ErrorKind::kConflict, "an earlier operation on the cluster has not ended");
  }
}

api::Operation Operations::begin(const stored::Cluster& cluster, api::Operation operation) {
  const std::string& uid = cluster.resolved().uid();
  if (entries(uid).size() >= kMostUnderWay) {
    throw Error(ErrorKind::kNoCapacity, fmt::format("the cluster has {} operations under way", kMostUnderWay),
                "Wait for them, or cancel some.");
  }
  *operation.mutable_create_time() = timestamp_now();
  operation.set_id(new_id(operation.create_time()));
  operation.set_cluster(cluster.resolved().name());
  operation.set_cluster_uid(uid);
  operation.set_project(cluster.project());
  operation.set_location(cluster.location());
  const RecordPtr previous = store_.cluster(uid);
  const stored::Cluster& none = stored::Cluster::default_instance();
  add_effects(previous ? previous->cluster : none, operation.verb() == "delete" ? none : cluster, operation);
  store_.begin(cluster, operation);
  launch(cluster, operation, previous);
  return operation;
}

void Operations::launch(const stored::Cluster& cluster, const api::Operation& operation, const RecordPtr& previous) {
  const auto progress = std::make_shared<Progress>(operation);
  auto earlier = under_way(operation.cluster_uid());
  {
    const std::scoped_lock table(mutex_);
    queues_[operation.cluster_uid()].push_back({progress, previous});
  }
  std::thread([this, cluster, progress, earlier = std::move(earlier), verb = operation.verb(),
               caller = current_caller()] {
    const CallerScope scope(caller);
    log("{}: {} begins", cluster.resolved().name(), verb);
    std::optional<Error> failure;
    try {
      await_turn(earlier, *progress);
      perform(cluster, *progress);
    } catch (const std::exception& error) {
      failure = Error::from(error);
    }
    log("{}: {} {}", cluster.resolved().name(), verb, failure ? std::string("failed: ") + failure->what() : "is done");
    progress->finish(failure, [this](const api::Operation& outcome) { store_.finish(outcome); });
    static_cast<void>(entries(cluster.resolved().uid()));
  }).detach();
}

void Operations::perform(const stored::Cluster& cluster, Progress& progress) {
  constexpr int kAttempts = 3;
  const std::shared_ptr<Provider> provider = make_provider(cluster.resolved(), site_);
  for (int attempt = 1;; ++attempt) {
    try {
      if (progress.now().verb() == "delete") return tear_down(cluster, *provider, progress);
      // Storing the cluster is all that it does.
      if (progress.now().verb() == "import") return;
      if (progress.now().verb() == "stop") return shut_down(cluster, provider, progress);
      return bring_up(cluster, provider, store_, progress);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kTransient || attempt == kAttempts) throw;
      log("{}: {}", cluster.resolved().name(), error.what());
    }
  }
}

bool Operations::needs_start(const Record& record) {
  constexpr int kSecondsBetweenTries = 30;
  const api::Operation& last = record.last;
  const bool unwanted =
      last.verb() == "delete" || (last.verb() == "create" && last.requested_cancellation() && last.has_error());
  const bool just_failed =
      last.verb() == "start" && last.has_error() && unix_seconds() < last.end_time().seconds() + kSecondsBetweenTries;
  if (unwanted || record.stopped() || just_failed || !entries(record.uid()).empty()) return false;
  return make_provider(record.cluster.resolved(), site_)->needs_start();
}

void Operations::revive(const Record& record, Duration patience) {
  // Asked first without the lock, so that reading a cluster never waits for a deploy's plan.
  if (needs_start(record)) {
    const auto held = lock(record.ref().name);
    if (const RecordPtr fresh = store_.cluster(record.uid()); fresh && needs_start(*fresh)) {
      api::Operation start;
      start.set_verb("start");
      begin(fresh->cluster, start);
    }
  }
  for (const auto& progress : under_way(record.uid())) {
    if (progress->now().verb() != "start") continue;
    // It may go on for days, to drop storage in a maintenance window.
    poll_until(patience, [&] { return progress->await_done(0ms) || waits_for_window(progress->now()); });
  }
}

std::shared_ptr<Progress> Operations::progress_of(const api::Operation& operation) {
  for (const auto& progress : under_way(operation.cluster_uid())) {
    if (progress->now().id() == operation.id()) return progress;
  }
  return nullptr;
}

api::Operation Operations::get(const std::string& id, int known_version) {
  const auto stored = store_.operation(id);
  if (!stored) throw Error(ErrorKind::kNotFound, "there is no operation " + quote(id));
  const auto progress = stored->done() ? nullptr : progress_of(*stored);
  return progress ? progress->next(known_version, 200ms) : current(*stored);
}

api::Operation Operations::current(const api::Operation& stored) {
  if (stored.done()) return stored;
  const auto progress = progress_of(stored);
  return progress ? progress->now() : store_.operation(stored.id()).value_or(stored);
}

void Operations::cancel(const api::Operation& operation) {
  const auto held = lock(operation.cluster());
  const std::vector<Entry> queue = entries(operation.cluster_uid());
  const auto entry = std::ranges::find(queue, operation.id(), [](const Entry& e) { return e.progress->now().id(); });
  if (entry == queue.end()) return;
  Progress& progress = *entry->progress;
  if (operation.verb() == "delete") throw Error(ErrorKind::kWrongState, "a delete cannot be cancelled");
  if (entry != queue.begin() && entry + 1 != queue.end()) {
    throw Error(ErrorKind::kWrongState, "a later update builds on this one",
                fmt::format("Cancel {} first.", queue.back().progress->now().id()));
  }

  progress.note_cancel_request();
  if (operation.verb() == "create") {
    progress.cancel(kCancelledOnRequest);
  } else if (entry->previous && entry + 1 == queue.end() && progress.withdraw(kCancelledOnRequest)) {
    store_.edit_cluster(operation.cluster_uid(), [&](stored::Cluster& cluster) { cluster = entry->previous->cluster; });
    progress.await_done(10s);
  } else {
    progress.stop_waiting(fmt::format("{}; its change had begun, and stays", kCancelledOnRequest));
  }
}

}  // namespace hostler::director
