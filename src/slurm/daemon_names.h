#pragma once

#include <string_view>

namespace hostler::slurm {

// Whether the daemon is one of Slurm's, which a setting in its files can keep from starting.
inline bool is_daemon(std::string_view name) { return name.starts_with("slurm") || name == "sackd"; }

}  // namespace hostler::slurm
