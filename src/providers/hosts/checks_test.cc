#include "providers/hosts/checks.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "spec/sample_cluster.h"

namespace hostler::hosts {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class HostChecks : public testing::Test {
 protected:
  // The first is the controller. `facts` has lines as the survey prints them, without their mark.
  void add(const std::string& name, const std::string& facts) {
    Surveyed& host = inspection_.hosts.emplace_back();
    parse_facts(indent("apt yes\nsystemd yes\ncgroups yes\n" + facts, "fact "), host.facts);
    host.host.set_name(name);
    host.computes = true;
    host.mounts["/home"] = "home";
  }

  resolved::User& add_user(const std::string& name) {
    cluster_.add_users()->set_name(name);
    return *cluster_.mutable_users()->rbegin();
  }

  std::string faults() const {
    try {
      inspection_.faults.throw_if_any("");
    } catch (const Error& error) {
      return error.what();
    }
    return {};
  }

  Strings addresses() {
    choose_addresses(inspection_);
    Strings list;
    for (const Surveyed& host : inspection_.hosts) list.push_back(host.host.address());
    return list;
  }

  model::Cluster spec_;
  SurveyRequest request_{spec_};
  resolved::Cluster cluster_ = sample_cluster("");
  Inspection inspection_{request_, cluster_};
};

TEST_F(HostChecks, NodesMayBeTwoReleasesOlderAndThreeFrom2411) {
  for (const auto& [controller, node, works] :
       std::vector<std::tuple<std::string, std::string, bool>>{{"23.11.4", "22.05.8", true},
                                                               {"24.05.1", "22.05.8", false},
                                                               {"24.11.5", "23.02.7", true},
                                                               {"24.11.5", "22.05.8", false},
                                                               {"26.05.2", "24.11.5", true},
                                                               {"26.05.2", "24.05.1", false},
                                                               {"23.02.7", "23.11.4", false},
                                                               {"25.05.1", "25.05.3", true}}) {
    inspection_.hosts.clear();
    inspection_.faults = {};
    add("head", "slurm slurm-wlm " + controller);
    add("node", "slurm slurm " + node);
    check_machines(inspection_);
    EXPECT_EQ(faults().empty(), works) << controller << " with " << node;
  }
}

TEST_F(HostChecks, WhatAptWouldInstallCounts) {
  add("head", "offered 23.11.4-1.2ubuntu5");
  add("jammy", "offered (none)\nsystem ubuntu 22.04");
  add("odd", "system odd 1");
  check_machines(inspection_);
  EXPECT_EQ(faults(), "\n  jammy: apt would install Slurm 21.08, and hostler needs 22.05 or later");
  EXPECT_THAT(inspection_.told.warnings, ElementsAre(HasSubstr("odd: which Slurm apt will install is not known")));
  EXPECT_FALSE(cluster_.unconfined());
}

TEST_F(HostChecks, TheNetworkThatAllAreOnIsChosenAndNeverAContainerBridge) {
  add("head", "address 172.17.0.1/16\naddress 198.51.100.7/24\naddress 10.1.0.1/16");
  add("a", "address 172.17.0.1/16\naddress 10.1.2.3/16");
  add("b", "address 192.168.7.7/24\naddress 10.1.2.4/16");
  add("far", "address 172.17.0.1/16\naddress 10.2.0.9/16");
  inspection_.hosts[0].facts.ssh_address = "198.51.100.7";
  EXPECT_THAT(addresses(), ElementsAre("10.1.0.1", "10.1.2.3", "10.1.2.4", "10.2.0.9"));
}

TEST_F(HostChecks, AHostKeepsItsAddressUnlessTheFileNamesANetwork) {
  add("head", "address 10.1.0.1/24\naddress 10.2.0.1/24");
  resolved::Host known;
  known.set_address("10.2.0.1");
  inspection_.hosts[0].known = &known;
  EXPECT_THAT(addresses(), ElementsAre("10.2.0.1"));
  spec_.set_host_network("10.1.0.0/16");
  EXPECT_THAT(addresses(), ElementsAre("10.1.0.1"));
}

TEST_F(HostChecks, NewIdsAvoidEveryHostsAndThoseOfHomesLeftBehind) {
  add("head", "passwd ada:x:1000:100::/data/ada:/bin/zsh\nhome 20000 left\nhome 20007 back\ngroup docker:998");
  add("node", "passwd bob:x:20001:20001::/home/bob:/bin/sh\ngroup staff:20002\ngroup docker:997");
  add_user("new").add_groups("docker");
  add_user("back").add_groups("staff");
  check_accounts(inspection_);
  EXPECT_EQ(faults(), "");
  const auto& users = cluster_.users();
  EXPECT_EQ(std::tuple(users[0].uid(), users[0].gid(), users[0].home(), users[0].sudo()),
            std::tuple(1000, 100, "/data/ada", false));
  EXPECT_EQ(users[1].uid(), 20003);
  EXPECT_EQ(users[2].uid(), 20007);
  EXPECT_EQ(cluster_.group_ids().at("staff"), 20002);
  EXPECT_EQ(cluster_.slurm_uid(), 64030);
}

TEST_F(HostChecks, AStatedUidCannotRenumberAnAccountAndASystemAccountIsNoUser) {
  add("head", "passwd bob:x:1001:1001::/home/bob:/bin/sh\npasswd backup:x:34:34::/var/backups:/usr/sbin/nologin");
  add_user("bob").set_uid(2000);
  add_user("backup");
  check_accounts(inspection_);
  EXPECT_THAT(faults(), HasSubstr("head: bob has the uid 1001 here, and 2000 in the file"));
  EXPECT_THAT(faults(), HasSubstr("head: backup is a system account here, with the uid 34"));
}

TEST_F(HostChecks, AHomeThatTheControllerExportsAlreadyIsLeftAlone) {
  add("head", "address 10.0.0.1/24\nmount /home ext4 /dev/sda1 /");
  add("a", "mount /home nfs4 head.example.org:/home /home\nentry /home ada");
  add("b", "mount /home nfs 10.0.0.1:/home/ /home\nentry /home ada");
  check_storage(inspection_);
  EXPECT_TRUE(cluster_.storage(0).already_shared());
  EXPECT_THAT(inspection_.told.warnings, IsEmpty());
}

TEST_F(HostChecks, AHomeFromAnotherServerIsNotExportedAgain) {
  add("head", "mount /home nfs4 filer:/homes /home");
  add("node", "mount /home ext4 /dev/sda1 /");
  check_storage(inspection_);
  EXPECT_THAT(faults(), HasSubstr("node: its /home is not the one that the cluster shares, filer:/homes"));
}

TEST(HostFacts, AnyLinesAreReadWithoutHarm) {
  const auto word =
      rc::gen::elementOf(Strings{"passwd ", "group ", "mount ", "home ", "port ", "address ", "slurm ", "nfs ",
                                 "/home ", ":", ":/", "/", " ", "1", "99999999999999999999", "\nfact ", "\xff"});
  EXPECT_TRUE(rc::check([&] {
    Facts facts;
    parse_facts("fact " + join(*rc::gen::container<Strings>(word), "") + "\nfact name node1.example.org", facts);
    RC_ASSERT(facts.name == "node1");
  }));
}

}  // namespace
}  // namespace hostler::hosts
