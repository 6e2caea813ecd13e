#pragma once

#include <memory>

#include "steward/recovery/recess.h"
#include "steward/state.h"

namespace grpc {
class Service;
}

namespace hostler::steward {

// rpc.Recovery.
std::unique_ptr<grpc::Service> make_recovery_service(State& state, Recess& recess);

}  // namespace hostler::steward
