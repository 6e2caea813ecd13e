#include "providers/fleet.h"

#include "base/machine_layout.h"
#include "providers/local/holder_client.h"
#include "providers/local/network.h"

namespace hostler {

std::unique_ptr<Fleet> make_fleet() { return std::make_unique<local::HolderClient>(layout::kFleetSocket); }

std::string machine_address(int number) { return local::sandbox_address(number); }

}  // namespace hostler
