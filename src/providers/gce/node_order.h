#pragma once

#include "providers/gce/node_pool.h"

namespace hostler::gce {

// Makes machines of one group by one offer, with as few requests as their placement allows. None of them exists.
Failures order_nodes(NodePool& pool, const resolved::Cluster& cluster, const std::vector<rpc::MachineRequest>& requests,
                     const std::string& link_public_key);

}  // namespace hostler::gce
