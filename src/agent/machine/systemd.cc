#include "agent/machine/systemd.h"

#include "base/process.h"

namespace hostler::agent {
namespace {

Command command(const Strings& first, const Strings& rest) {
  Command made{.argv = first, .timeout = 5min};
  made.argv.insert(made.argv.end(), rest.begin(), rest.end());
  return made;
}

}  // namespace

bool has_systemd() { return fs::is_directory("/run/systemd/system"); }

void systemctl(const Strings& arguments) { run_checked(command({"systemctl", "--quiet"}, arguments)); }

Strings active_units(const Strings& units) {
  const Strings states = split(run(command({"systemctl", "is-active"}, units)).out, '\n');
  Strings active;
  for (size_t i = 0; i < std::min(units.size(), states.size()); ++i) {
    if (states[i] == "active" || states[i] == "activating" || states[i] == "reloading") active.push_back(units[i]);
  }
  return active;
}

}  // namespace hostler::agent
