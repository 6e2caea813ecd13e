#include "providers/local/network.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <net/if_arp.h>
#include <netinet/ether.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <future>

#include "base/crypto.h"
#include "base/error.h"
#include "base/process.h"

namespace hostler::local {
namespace {

constexpr const char* kRouter = "10.77.0.1";
// Each link has just these two ends, so all links can use the same pair of addresses.
constexpr const char* kRouterMac = "02:00:0a:4d:00:01";
constexpr const char* kMachineMac = "02:00:0a:4d:00:02";

void run_ip(const std::string& commands) { run_checked({.argv = {"ip", "-batch", "-"}, .input = commands}); }

void set_sysctl(const std::string& path, std::string_view value) {
  write_all(open_file("/proc/sys/net/" + path, O_WRONLY).get(), value);
}

// Spares every link its IPv6 address probes.
void disable_ipv6_links() {
  if (fs::exists("/proc/sys/net/ipv6")) set_sysctl("ipv6/conf/default/disable_ipv6", "1");
}

// `ip neigh` first lists every link, and the router has one for each machine.
void add_neighbour(const std::string& link, in_addr address, const char* mac) {
  arpreq request{.arp_ha = {.sa_family = ARPHRD_ETHER}, .arp_flags = ATF_COM | ATF_PERM};
  const sockaddr_in protocol_address{.sin_family = AF_INET, .sin_addr = address};
  std::memcpy(&request.arp_pa, &protocol_address, sizeof(protocol_address));
  ether_aton_r(mac, reinterpret_cast<ether_addr*>(request.arp_ha.sa_data));
  link.copy(request.arp_dev, sizeof(request.arp_dev) - 1);
  const Fd any(checked(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket"));
  checked(ioctl(any.get(), SIOCSARP, &request), "add a neighbour");
}

}  // namespace

std::string sandbox_address(int number) {
  constexpr int kPerBlock = 250;
  return fmt::format("10.77.{}.{}", number / kPerBlock, 2 + (number % kPerBlock));
}

void set_up_router(bool internet) {
  disable_ipv6_links();
  set_sysctl("ipv4/ip_forward", "1");
  set_sysctl("ipv4/conf/all/rp_filter", "1");
  // slirp4netns asks for each machine's hardware address before it answers.
  if (internet) set_sysctl("ipv4/conf/all/proxy_arp", "1");
  run_ip(
      fmt::format("link set lo up\naddress replace {}/32 dev lo\nroute replace unreachable 10.77.0.0/16\n", kRouter));
}

Fd make_machine_network(const std::string& address) {
  in_addr parsed{};
  if (inet_pton(AF_INET, address.c_str(), &parsed) != 1 || !address.starts_with("10.77.") || address == kRouter) {
    throw Error(ErrorKind::kInvalid, quote(address) + " is not an address for a machine");
  }
  // The link of a machine just deleted may linger, so the name is new and the route is replaced.
  const std::string link = "ve" + random_hex(6);
  const auto in_new_namespace = [&] {
    checked(unshare(CLONE_NEWNET), "make a network namespace");
    disable_ipv6_links();
    // Delayed acknowledgements cost slurmctld 0.8 s at its first talk with slurmdbd.
    run_ip(
        fmt::format("link set lo up\n"
                    "link add eth0 address {mac} type veth peer name {link} address {router_mac} netns 1\n"
                    "address add {address}/16 dev eth0 noprefixroute\n"
                    "link set eth0 up\n"
                    "neigh add {router} lladdr {router_mac} dev eth0 nud permanent\n"
                    "route add default via {router} dev eth0 onlink quickack 1\n"
                    "route replace table local local {address} dev eth0 proto kernel src {address} quickack 1\n",
                    fmt::arg("mac", kMachineMac), fmt::arg("link", link), fmt::arg("router_mac", kRouterMac),
                    fmt::arg("address", address), fmt::arg("router", kRouter)));
    return open_file("/proc/thread-self/ns/net", O_RDONLY);
  };
  Fd network = std::async(std::launch::async, in_new_namespace).get();
  run_ip(fmt::format("link set {0} up\nroute replace {1}/32 dev {0} quickack 1\n", link, address));
  add_neighbour(link, parsed, kMachineMac);
  return network;
}

}  // namespace hostler::local
