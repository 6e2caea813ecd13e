#pragma once

#include "base/text.h"
#include "proto/model.pb.h"
#include "proto/resolved.pb.h"

namespace hostler {

// Adds the users, accounts, QOS, prices and partitions' rules to a cluster that has all else. Returns notes for the
// user.
Strings resolve_accounting(const model::Cluster& spec, resolved::Cluster& cluster);

}  // namespace hostler
