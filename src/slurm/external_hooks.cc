#include "slurm/external_hooks.h"

#include <fmt/core.h>

namespace hostler::slurm {

std::string external_hook_runner(const std::string& kind) {
  return fmt::format(R"(#!/bin/sh
export CLUSTER_ADM_BASE={folder}
[ ! -x {folder}/slurm_{kind} ] || exec {folder}/slurm_{kind}
for hook in {folder}/{kind}_slurmd.d/*.{kind}_slurmd \
    {folder}/partition-"$SLURM_JOB_PARTITION"-{kind}_slurmd.d/*.{kind}_slurmd; do
  [ -x "$hook" ] || continue
  "$hook" && continue
  status=$?
  echo "job $SLURM_JOB_ID: $hook exited with status $status"
  exit $status
done
)",
                     fmt::arg("folder", kExternalHookFolder), fmt::arg("kind", kind));
}

}  // namespace hostler::slurm
