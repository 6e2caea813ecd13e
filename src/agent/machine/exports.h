#pragma once

#include <string>

#include "agent/machine/journal.h"
#include "proto/agent.pb.h"

// The controller's shares, served by the kernel's NFS. The machine's own exports stay as they are.
namespace hostler::agent {

// Empty if there is nothing to export, or nobody to export it to.
std::string exports_text(const rpc::StorageOrders& orders);

void export_shares(const rpc::StorageOrders& orders, const Journal& journal);
void withdraw_exports(const Journal& journal);

}  // namespace hostler::agent
