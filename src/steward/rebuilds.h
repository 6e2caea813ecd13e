#pragma once

#include <map>
#include <string>

#include "steward/node_plan.h"
#include "steward/orders.h"
#include "steward/state.h"

namespace hostler::steward {

// How to treat each machine that was made from another revision than its group now has. One static machine
// of a group is rebuilt first, so that a broken script costs that one and not all. Pure.
std::map<std::string, Rebuild> plan_rebuilds(const OrderBook& book, const Records& records,
                                             const slurm::NodeStates* slurm, bool no_drain);

}  // namespace hostler::steward
