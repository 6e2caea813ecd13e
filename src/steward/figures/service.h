#pragma once

#include <memory>

#include "steward/counters.h"
#include "steward/state.h"
#include "steward/status_board.h"

namespace grpc {
class Service;
}

namespace hostler::steward {

// rpc.Figures. It takes samples for as long as it lives.
std::unique_ptr<grpc::Service> make_figures_service(State& state, StatusBoard& board, Counters& counters);

}  // namespace hostler::steward
