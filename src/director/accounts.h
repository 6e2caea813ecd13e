#pragma once

#include "proto/figures.pb.h"

namespace hostler::director {

// The file's accounts and their members, with what they have used. Whoever else has used something is listed too.
rpc::AccountList list_accounts(const resolved::Cluster& cluster, const rpc::Usage& usage);

}  // namespace hostler::director
