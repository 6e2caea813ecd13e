#pragma once

#include <fmt/core.h>

#include "base/text.h"

namespace hostler {

struct DatabaseSizes {
  int log_mib;
  int pool_mib;

  // MariaDB's options, without leading dashes.
  Strings options() const {
    return {fmt::format("innodb-log-file-size={}M", log_mib), fmt::format("innodb-buffer-pool-size={}M", pool_mib),
            "innodb-temp-data-file-path=ibtmp1:6M:autoextend", "innodb-file-per-table=0"};
  }
};

// Also those of the empty database that a sandbox starts from, or its server would resize the files.
inline constexpr DatabaseSizes kSandboxDatabase{.log_mib = 8, .pool_mib = 32};

}  // namespace hostler
