#pragma once

#include "base/text.h"
#include "proto/resolved.pb.h"

namespace hostler {

// Where one setting cancels another. Slurm accepts these without a word.
Strings setting_warnings(const resolved::Cluster& cluster);

}  // namespace hostler
