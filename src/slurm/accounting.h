#pragma once

#include <string>

namespace hostler::slurm {

// Gives the login an association and Slurm's administrator level, unless it has them.
void ensure_administrator(const std::string& login);

}  // namespace hostler::slurm
