#include "steward/courier.h"

#include <algorithm>

namespace hostler::steward {
namespace {

// Each is an ssh process on the controller.
constexpr size_t kMostAtOnce = 24;

}  // namespace

Courier::Courier(Fleet& fleet, Issue issue, Doorbell& loop)
    : fleet_(fleet), issue_(std::move(issue)), loop_(loop), workers_(fleet.hands_over_later() ? kMostAtOnce : 0) {}

void Courier::visit(const std::string& name, const std::string& identity, int64_t age_seconds) {
  const std::scoped_lock lock(mutex_);
  Errand& errand = errands_[name];
  // Thousands of machines must not use up the project's allowance of calls.
  const Duration spread = (std::ssize(errands_) - 1) * 10ms;
  if (errand.identity != identity) errand = {.identity = identity, .next_try = Clock::now() + spread};
  if (errand.under_way || Clock::now() < errand.next_try) return;
  errand.under_way = true;
  const Duration pause = std::clamp<Duration>(age_seconds * 100ms, 500ms, 10s) + spread;
  workers_.submit([this, name, identity, pause] { try_once(name, identity, pause); });
}

void Courier::try_once(const std::string& name, const std::string& identity, Duration pause) {
  const auto wanted = [&] { return errands_.contains(name) && errands_.at(name).identity == identity; };
  const auto credentials = [&] {
    // The name may have gone to another machine while this waited.
    if (const std::scoped_lock lock(mutex_); !wanted()) throw Error(ErrorKind::kCancelled, "it is no longer wanted");
    return issue_(identity);
  };
  bool done = false;
  std::optional<Error> failure;
  try {
    done = fleet_.hand_over(name, credentials);
  } catch (const std::exception& error) {
    failure = Error::from(error);
  }
  const std::scoped_lock lock(mutex_);
  if (!wanted()) return;
  if (done || (failure && failure->kind() == ErrorKind::kFailed)) {
    outcomes_.push_back({name, identity, failure});
    return loop_.ring();
  }
  errands_.at(name) = {identity, false, Clock::now() + pause, failure ? printable(failure->what()) : ""};
}

std::vector<Courier::Outcome> Courier::collect() {
  const std::scoped_lock lock(mutex_);
  for (const Outcome& outcome : outcomes_) errands_.erase(outcome.name);
  return std::exchange(outcomes_, {});
}

std::string Courier::obstacle(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = errands_.find(name);
  return found == errands_.end() ? "" : found->second.obstacle;
}

void Courier::forget(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  errands_.erase(name);
}

}  // namespace hostler::steward
