#include "steward/loop.h"

#include "base/json.h"
#include "base/log.h"
#include "spec/pending_storage.h"
#include "steward/recovery/archive.h"

// The loop's pace, and what other threads ask of it. loop_pass.cc has a pass.
namespace hostler::steward {

Loop::Loop(State& state, const rpc::Secrets& secrets, Fleet& fleet, AgentHub& hub, StatusBoard& board,
           Doorbell& doorbell)
    : state_(state),
      secrets_(secrets),
      fleet_(fleet),
      hub_(hub),
      board_(board),
      doorbell_(doorbell),
      keeper_(state, secrets, fleet, hub, doorbell),
      awaits_listing_(was_ever_restored(state)),
      rollout_(state, secrets, keeper_.jobs()) {
  hub_.admit(secrets_.controller_identity());
}

void Loop::apply(const resolved::Cluster& cluster) {
  std::unique_lock lock(mutex_);
  const auto stored = state_.cluster(State::kWanted);
  if (stored && (stored->uid() != cluster.uid() || stored->generation() > cluster.generation())) {
    throw Error(ErrorKind::kConflict, fmt::format("the controller has generation {} of cluster {}, not an earlier one",
                                                  stored->generation(), stored->uid()));
  }
  // A controller that was made again has its cluster whole.
  if (stored && awaits_storage(cluster) && !awaits_storage(*stored)) return;
  // A uid that cannot be had refuses the file before it is stored.
  allocate_login_ids(state_, cluster);
  if (!stored || !same_message(*stored, cluster)) state_.save_cluster(State::kWanted, cluster);
  parking_.ask(false);
  const int64_t ticket = ++applies_asked_;
  doorbell_.ring();
  if (!applied_.wait_for(lock, 60s, [&] { return applies_posted_ >= ticket; })) {
    throw Error(ErrorKind::kTransient, "the steward is busy");
  }
}

void Loop::park() {
  parking_.ask(true);
  refresh();
}

void Loop::refresh() {
  std::unique_lock lock(mutex_);
  const int64_t earlier = passes_begun_;
  doorbell_.ring();
  applied_.wait_for(lock, 2s, [&] { return passes_posted_ > earlier; });
}

void Loop::mend(const Strings& names, const std::function<void(Mender&, const MachineSlot&)>& work) {
  std::unique_lock lock(mutex_);
  std::future<void> done = errands_
                               .emplace_back([this, chosen = std::set(names.begin(), names.end()), work] {
                                 for (const MachineSlot& slot : book().slots()) {
                                   if (chosen.contains(slot.name)) work(mender_, slot);
                                 }
                                 mender_.commit();
                                 keeper_.commit();
                               })
                               .get_future();
  lock.unlock();
  doorbell_.ring();
  if (done.wait_for(60s) != std::future_status::ready)
    throw Error(ErrorKind::kFailed, "the steward is busy, and will do it later");
  done.get();
  refresh();
}

void Loop::run_errands() {
  std::unique_lock lock(mutex_);
  auto errands = std::exchange(errands_, {});
  lock.unlock();
  for (auto& errand : errands) errand();
}

void Loop::run() {
  while (true) {
    const auto start = Clock::now();
    bool soon = false;
    try {
      soon = pass();
    } catch (const std::exception& error) {
      log("{}", error.what());
      rpc::ClusterStatus status = board_.next({}, 0ms)->status;
      status.clear_version();
      status.set_slurm_ready(false);
      status.set_problem(printable(error.what()));
      board_.post(status, keeper_.records(), rollout_.book());
    }
    {
      const std::scoped_lock lock(mutex_);
      applies_posted_ = applies_taken_;
      passes_posted_ = passes_begun_;
      applied_.notify_all();
    }
    // However many reports come, a large cluster's passes leave most of the time to its machines.
    const auto took = Clock::now() - start;
    if (rollout_.book() && book().slots().size() > 32)
      std::this_thread::sleep_for(std::min<Clock::duration>(3 * took, took + 250ms));
    doorbell_.sleep(soon ? 20ms : keeper_.jobs().follows_any() ? 500ms : 2s);
  }
}

void Loop::take_up_cluster() {
  int64_t asked = 0;
  {
    const std::scoped_lock lock(mutex_);
    asked = applies_asked_;
    ++passes_begun_;
  }
  if (std::exchange(applies_taken_, asked) == asked && rollout_.book()) return;
  if (rollout_.book()) {
    const MachineSlot& controller = book().slots().front();
    const auto report = current_report(controller);
    if (report && report->phase() == rpc::AgentReport::FAILED) keeper_.gather_script_retry(controller.name);
  }
  // The first is the steward's own start, which is no reason to try failed nodes again.
  if (asked > 1) {
    keeper_.gather_retries();
    mender_.end_pauses();
  }
  rollout_.take_up_wanted();
  if (rollout_.book() && is_of_hosts(book().cluster())) hub_.watch_for_silence();
}

}  // namespace hostler::steward
