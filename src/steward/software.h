#pragma once

#include "proto/agent.pb.h"
#include "proto/setup.pb.h"

namespace hostler::steward {

// Adds the files and runners that fit a cloud machine out. The Ops Agent and RDMA drivers must come with the image.
void add_software(const model::Software& software, rpc::Orders& orders);

}  // namespace hostler::steward
