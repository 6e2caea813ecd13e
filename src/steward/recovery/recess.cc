#include "steward/recovery/recess.h"

#include <absl/cleanup/cleanup.h>

#include "base/error.h"

namespace hostler::steward {

void Recess::begin_at_once() {
  wanted_ = true;
  pause_ = Pause::kDatabase;
}

void Recess::during(Duration limit, const std::function<void()>& work) {
  const std::scoped_lock turn(turn_);
  const auto end = absl::Cleanup([this] {
    const std::scoped_lock lock(mutex_);
    wanted_ = reached_ = false;
    loop_.ring();
  });
  {
    std::unique_lock lock(mutex_);
    wanted_ = true;
    loop_.ring();
    if (!changed_.wait_for(lock, limit, [this] { return reached_; }))
      throw Error(ErrorKind::kFailed, "Slurm's daemons do not stop");
  }
  work();
}

void Recess::advance(const rpc::AgentReport* controller) {
  const std::scoped_lock lock(mutex_);
  if (!wanted_) {
    pause_ = Pause::kNone;
  } else if (pause_ == Pause::kNone) {
    pause_ = Pause::kSlurmctld;
  } else if (controller == nullptr || std::ranges::any_of(controller->daemons(), [this](const auto& daemon) {
               return leaves_out(pause_, daemon.name());
             })) {
    return;
  } else if (pause_ != Pause::kDatabase) {
    pause_ = pause_ == Pause::kSlurmctld ? Pause::kSlurmdbd : Pause::kDatabase;
  } else {
    reached_ = true;
    changed_.notify_all();
  }
}

}  // namespace hostler::steward
