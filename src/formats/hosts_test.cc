#include "formats/reading_fixture.h"
#include "spec/resolve.h"

namespace hostler {
namespace {

using testing::Contains;
using testing::ElementsAre;

class HostsFile : public ReadingTest {
 protected:
  static std::string lab(const std::string& rest) {
    return "name: lab\nprovider: Hosts\ncontroller: {host: admin@head}\n" + rest;
  }
};

TEST_F(HostsFile, RangesExpandAndTheControllerTakesLogins) {
  const resolved::Cluster cluster = resolve(read(lab("nodeSets:\n- {id: a, hosts: ['ada@example.org@n[08-10]', 'x, "
                                                     "y']}\npartitions: [{id: p, gpuTypes: [a100]}]"))
                                                .spec,
                                            {})
                                        .cluster;
  Strings destinations;
  for (const resolved::Host& host : cluster.node_sets(0).hosts()) destinations.push_back(host.destination());
  EXPECT_THAT(destinations, ElementsAre("ada@example.org@n08", "ada@example.org@n09", "ada@example.org@n10", "x", "y"));
  EXPECT_EQ(cluster.node_sets(0).static_count(), 5);
  EXPECT_EQ(cluster.login().hosts(0).destination(), "admin@head");
  EXPECT_THAT(cluster.partitions(0).node_set_ids(), ElementsAre("a"));
  EXPECT_TRUE(cluster.storage(0).existing());
}

TEST_F(HostsFile, NoEntryReachesSshAsAnOption) {
  for (const char* entry : {"-oProxyCommand=x", "a@-b", "a b", "node:2222", "$(x)", "admin@", "@node"})
    EXPECT_THAT(faults(lab(fmt::format("nodeSets:\n- {{id: a, hosts: ['{}']}}", entry))),
                ElementsAre(Says("f.yaml:5", "is not HOST or USER@HOST")))
        << entry;
}

TEST_F(HostsFile, EachMachineComputesOnceAndTheirNumberIsLimited) {
  EXPECT_THAT(faults(lab("nodeSets:\n- {id: a, hosts: ['n[1-3]']}\n- {id: b, hosts: [root@N2]}")),
              ElementsAre(Says("f.yaml:6", "N2 is in the node set \"a\" already")));
  EXPECT_THAT(faults(lab("nodeSets:\n- {id: a, hosts: ['n[1-6000]']}")), ElementsAre(Says("f.yaml:5", "5,000 hosts")));
  EXPECT_THAT(faults(lab("nodeSets:\n- {id: a, hosts: ['n[3-1]']}")), ElementsAre(Says("f.yaml:5", "not a list")));
}

TEST_F(HostsFile, WhatIsDiscoveredCannotBeTyped) {
  EXPECT_THAT(
      faults(lab("nodeSets:\n- id: a\n  hosts: [n]\n  machineType: n2-standard-2\n  staticNodeCount: 2\n  gpus: a100")),
      ElementsAre(Says("f.yaml:7", "discovered"), Says("f.yaml:8", "`hosts` lists"), Says("f.yaml:9", "discovered")));
}

TEST_F(HostsFile, HostsAndTheirProviderGoTogether) {
  EXPECT_THAT(faults("name: lab\nnodeSets:\n- {id: a, hosts: [n]}"), ElementsAre(Says("f.yaml:3", "provider: hosts")));
  EXPECT_THAT(faults("name: lab\nprovider: host\nnodeSets:\n- {id: a, hosts: [n]}"),
              ElementsAre(Says("f.yaml:2", "did you mean \"hosts\"")));
  const Strings lacking = faults("name: lab\nprovider: hosts\nnodeSets:\n- {id: a, machineType: n2-standard-2}");
  EXPECT_THAT(lacking, Contains(Says("f.yaml", "controller: {host: admin@head}")));
  EXPECT_THAT(lacking, Contains(Says("f.yaml:4", "hosts: is required")));
}

}  // namespace
}  // namespace hostler
