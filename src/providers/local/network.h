#pragma once

#include <string>

#include "base/files.h"

// A cluster's private network. The holder routes between one veth pair a machine, with fixed neighbours:
// a bridge would end at 1,023 ports, and ARP at the kernel's neighbour table, which fits about 32 hosts.
namespace hostler::local {

// slirp4netns's interface and name server.
inline constexpr const char* kUplink = "tap0";
inline constexpr const char* kNameServer = "10.0.2.3";

std::string sandbox_address(int number);

// In the holder.
void set_up_router(bool internet);
// A new network namespace with this address, wired to the router. It ends with its last user.
Fd make_machine_network(const std::string& address);

}  // namespace hostler::local
