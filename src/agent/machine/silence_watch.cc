#include "agent/machine/silence_watch.h"

#include <csignal>
#include <thread>

namespace hostler::agent {

SilenceWatch::~SilenceWatch() {
  if (!asking_) return;
  asking_->signal(SIGKILL);
  std::thread([process = std::move(*asking_)]() mutable { process.wait(1h); }).detach();
}

bool SilenceWatch::is_silent() {
  if (asking_ && !asking_->wait(0ms)) return Clock::now() - asked_ > patience_;
  if (!asking_ || Clock::now() - asked_ > patience_ / 4) {
    asking_ = Process::spawn(probe_, {});
    asked_ = Clock::now();
  }
  return false;
}

}  // namespace hostler::agent
