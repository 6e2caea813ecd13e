#include "agent/machine/storage_keeper.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/text.h"

namespace hostler::agent {

std::optional<StorageKeeper::Delay> StorageKeeper::advance(const std::string& revision, const Work& work) {
  const bool is_new = revision != wanted_;
  if (is_new) {
    wanted_ = revision;
    since_ = next_try_ = Clock::now();
    failure_.clear();
  }
  collect(0ms);
  if (!attempt_.valid() && done_ != wanted_ && Clock::now() >= next_try_) {
    running_ = wanted_;
    done_.clear();
    attempt_ = std::async(std::launch::async, work, [this](const std::string& activity) {
      const std::scoped_lock lock(mutex_);
      activity_ = activity;
    });
    // Most work is over at once, and a machine in service should not be seen to leave it.
    if (is_new) collect(std::min<Duration>(patience_, 2s));
  }
  if (done_ == wanted_) return std::nullopt;
  const bool overdue = Clock::now() - since_ > patience_;
  if (!failure_.empty()) return Delay{failure_ + " (still trying)", overdue};
  const std::scoped_lock lock(mutex_);
  return Delay{overdue ? activity_ + ", which does not end" : activity_, overdue};
}

void StorageKeeper::forget() {
  wanted_.clear();
  done_.clear();
}

void StorageKeeper::collect(Duration limit) {
  if (!attempt_.valid() || attempt_.wait_for(limit) != std::future_status::ready) return;
  try {
    attempt_.get();
    done_ = running_;
  } catch (const std::exception& error) {
    if (running_ != wanted_) return;
    const std::string failure = printable(error.what());
    if (std::exchange(failure_, failure) != failure) log("{}", failure);
    next_try_ = Clock::now() + std::clamp<Clock::duration>((Clock::now() - since_) / 5, 100ms, 10s);
  }
}

}  // namespace hostler::agent
