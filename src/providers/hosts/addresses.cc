#include <fmt/core.h>

#include <algorithm>

#include "providers/hosts/checks.h"
#include "spec/cidr.h"

namespace hostler::hosts {
namespace {

std::string bare(const std::string& address) { return address.substr(0, address.find('/')); }

bool is_within(const std::string& address, const Cidr& network) {
  const auto own = Cidr::parse(fmt::format("{}/{}", bare(address), network.prefix));
  return own && own->first == network.first;
}

// A bridge for containers has the same address on every machine, and leads to no other.
std::vector<Strings> usable_addresses(const std::vector<Surveyed>& hosts) {
  std::map<std::string, int> holders;
  for (const Surveyed& host : hosts) {
    for (const std::string& address : host.facts.addresses) ++holders[bare(address)];
  }
  std::vector<Strings> usable;
  for (const Surveyed& host : hosts) {
    Strings& own = usable.emplace_back(host.facts.addresses);
    std::erase_if(own, [&](const std::string& address) { return !Cidr::parse(address) || holders[bare(address)] > 1; });
    // Best is the one that it had, and then the one that SSH came in by.
    for (const std::string& liked : {host.facts.ssh_address, host.known != nullptr ? host.known->address() : ""})
      std::ranges::stable_partition(own, [&](const std::string& address) { return bare(address) == liked; });
  }
  return usable;
}

std::optional<std::string> first_within(const Strings& addresses, const Cidr& network) {
  const auto found =
      std::ranges::find_if(addresses, [&](const std::string& address) { return is_within(address, network); });
  return found == addresses.end() ? std::nullopt : std::optional(bare(*found));
}

// Of the controller's networks, the one that most hosts are on.
std::optional<Cidr> commonest_network(const std::vector<Strings>& usable) {
  std::optional<Cidr> best;
  ptrdiff_t most = 0;
  for (const std::string& address : usable.front()) {
    const Cidr network = *Cidr::parse(address);
    const auto count =
        std::ranges::count_if(usable, [&](const Strings& own) { return first_within(own, network).has_value(); });
    if (count > most) best = network;
    most = std::max(most, count);
  }
  return best;
}

}  // namespace

void choose_addresses(Inspection& inspection) {
  const std::vector<Strings> usable = usable_addresses(inspection.hosts);
  const auto stated = Cidr::parse(inspection.request.spec.host_network());
  const auto network = stated ? stated : commonest_network(usable);
  for (size_t i = 0; i < usable.size(); ++i) {
    Surveyed& host = inspection.hosts[i];
    const bool keeps =
        !stated && host.known != nullptr && !usable[i].empty() && bare(usable[i].front()) == host.known->address();
    if (const auto address = network && !keeps ? first_within(usable[i], *network) : std::nullopt) {
      host.host.set_address(*address);
    } else if (stated) {
      inspection.faults.add(host.name(), fmt::format("it has no address in hostNetwork, {}", stated->text()),
                            "Name a network that all hosts are on.");
    } else if (!usable[i].empty()) {
      host.host.set_address(bare(usable[i].front()));
    } else if (usable.size() == 1 && !inspection.incomplete) {
      host.host.set_address("127.0.0.1");
    } else {
      inspection.faults.add(host.name(), "it has no IPv4 address of its own",
                            "The hosts talk to each other over IPv4.");
    }
  }
}

}  // namespace hostler::hosts
