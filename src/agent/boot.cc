#include "agent/boot.h"

#include <utility>

#include "base/crypto.h"
#include "base/files.h"
#include "base/log.h"
#include "base/machine_layout.h"
#include "base/process.h"

namespace hostler::agent {

Boot::Boot() {
  const fs::path file = fs::path(layout::kRun) / "boot";
  if (!fs::exists(file)) write_file(file, random_hex(8));
  id_ = read_file(file);
}

void Boot::end_if(const std::string& id) {
  if (id != id_ || std::exchange(ending_, true)) return;
  log("rebooting, for a repair");
  const RunResult result = run({.argv = {"reboot"}, .timeout = 30s});
  if (!result.ok) log("cannot reboot: it {}: {}", result.exit_description, trim(result.err));
}

}  // namespace hostler::agent
