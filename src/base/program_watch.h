#pragma once

#include "base/files.h"
#include "base/machine_layout.h"

namespace hostler {

// Tells a sandbox's processes that the director has put another hostler in the place of theirs. On a real machine,
// the installation that does so restarts them.
class ProgramWatch {
 public:
  bool was_replaced() const { return fs::is_symlink(layout::kProgram) && written() != first_; }

  static fs::file_time_type written() { return fs::last_write_time(layout::kProgram); }

 private:
  fs::file_time_type first_ = written();
};

}  // namespace hostler
