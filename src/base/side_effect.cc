#include "base/side_effect.h"

namespace hostler {
namespace {

std::function<void(const std::string&)> the_watcher;
std::recursive_mutex turns;

}  // namespace

SideEffect::SideEffect(std::string_view what) {
  if (!watched()) return;
  what_ = what;
  turn_ = std::unique_lock(turns);
  the_watcher("before " + what_);
}

SideEffect::~SideEffect() {
  if (turn_) the_watcher("after " + what_);
}

void SideEffect::watch(std::function<void(const std::string& point)> watcher) { the_watcher = std::move(watcher); }

bool SideEffect::watched() { return static_cast<bool>(the_watcher); }

}  // namespace hostler
