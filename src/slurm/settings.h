#pragma once

#include "base/text.h"
#include "spec/settings.h"

namespace hostler::slurm {

// hostler's KEY=VALUE entries with the file's applied. A value from the file replaces hostler's, except in
// the lists of flags that hostler relies on, where it is added.
Strings with_settings(Strings entries, const Settings& settings);

}  // namespace hostler::slurm
