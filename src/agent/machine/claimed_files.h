#pragma once

#include "agent/machine/journal.h"
#include "proto/agent.pb.h"

namespace hostler::agent {

// As apply_files(), but whatever was at an ordered path is set aside. The orders are those of adopt_accounts().
void claim_files(const rpc::Orders& orders, const Journal& journal);

// A Slurm that was built from source looks for its files below its own prefix, such as /usr/local. This links them
// to hostler's. `program` is any of its programs.
void link_slurm_configuration(const fs::path& program, const Journal& journal);

}  // namespace hostler::agent
