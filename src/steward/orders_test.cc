#include "steward/orders.h"

#include <gmock/gmock.h>

#include "base/json.h"
#include "base/process.h"
#include "slurm/config.h"

namespace hostler::steward {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kHosts = R"({
  "name": "lab", "provider": "hosts", "owner": {"login": "ada"}, "groupIds": {"ada": 100, "lab": 3000},
  "users": [{"name": "ada", "uid": 1507, "gid": 100, "sudo": true}, {"name": "bob", "uid": 1600, "groups": ["lab"]}],
  "storage": [{"id": "home", "kind": "CONTROLLER_SHARE"}, {"id": "old", "alreadyShared": true},
              {"id": "data", "kind": "NFS", "source": "nas:/data", "fsType": "nfs", "mountOptions": "vers=3"}],
  "controller": {"id": "controller", "hosts": [{"name": "head", "address": "10.0.0.1"}],
                 "startupScript": "#!/bin/sh\nhead", "startupTimeoutSeconds": 10,
                 "mounts": [{"storageId": "home", "path": "/home"}]},
  "login": {"id": "login", "hosts": [{"name": "head", "address": "10.0.0.1"}]},
  "nodeSets": [{"id": "gpu", "startupScript": "#!/bin/sh\nnode", "startupTimeoutSeconds": 20,
    "hosts": [{"name": "head", "address": "10.0.0.1", "shape": {"cpus": 1, "sockets": 1, "threadsPerCore": 1}},
              {"name": "n1", "address": "10.0.0.2", "sshPort": 2222, "shape": {"cpus": 1, "sockets": 1, "threadsPerCore": 1,
               "gpuCount": 1, "gpus": [{"type": "p100", "files": ["/dev/nvidia3"]}]}}],
    "mounts": [{"storageId": "data", "path": "/data", "options": "ro"}, {"storageId": "home", "path": "/home"},
               {"storageId": "old", "path": "/old"}]}]})";

constexpr const char* kCloud = R"({
  "name": "c", "provider": "gce", "owner": {"login": "ada"},
  "users": [{"name": "ada", "sudo": true}, {"name": "bob"}], "cloud": {"subnetRanges": ["10.1.0.0/20"]},
  "storage": [{"id": "home", "kind": "CONTROLLER_SHARE"}],
  "controller": {"id": "controller", "mounts": [{"storageId": "home", "path": "/home"}]},
  "nodeSets": [{"id": "a", "staticCount": 1, "machineType": "a4x-highgpu-4g", "startupScript": "#!/bin/sh\nown",
    "shape": {"cpus": 1, "sockets": 1, "threadsPerCore": 1, "gpuType": "gb200", "gpuCount": 2},
    "localSsd": {"localMount": "/scratch", "permissions": "1777", "fsType": "xfs"},
    "cloud": {"software": {"ansible": true, "waitForGpuNetworks": true, "docker": {"enabled": true}, "httpProxy": "a'b",
                           "lustreClientPort": 6988}},
    "mounts": [{"storageId": "home", "path": "/home"}]}]})";

class RealOrders : public testing::Test {
 protected:
  void open(const char* json) {
    OrderBook::Inputs inputs{from_json<resolved::Cluster>(json)};
    State state(folder_.path() / "state.db");
    inputs.login_ids = allocate_login_ids(state, inputs.cluster);
    for (const MachineSlot& slot : machine_slots(inputs.cluster)) inputs.machine_numbers[slot.name] = 0;
    inputs.database = {};
    book_.emplace(std::move(inputs));
    record_.set_admitted(true);
  }

  rpc::Orders orders(size_t slot) const { return book_->orders(book_->slots().at(slot), record_, Pause::kNone); }

  static std::string file(const rpc::Orders& orders, const std::string& path) {
    const auto found = std::ranges::find(orders.files(), path, &rpc::File::path);
    return found == orders.files().end() ? "absent" : found->content();
  }

  static Strings daemons(const rpc::Orders& orders) {
    Strings names;
    for (const rpc::Daemon& daemon : orders.daemons()) names.push_back(daemon.name());
    return names;
  }

  static Strings mounts(const rpc::Orders& orders) {
    Strings lines;
    for (const auto& mount : orders.storage().mounts()) {
      lines.push_back(join(Strings{mount.source(), mount.path(), mount.type(), mount.options()}, " "));
    }
    return lines;
  }

  static bool is_shell(const std::string& script) { return run({.argv = {"sh", "-n"}, .input = script}).ok; }

  TemporaryFolder folder_;
  std::optional<OrderBook> book_;
  rpc::MachineRecord record_;
};

TEST_F(RealOrders, OneHostHasEveryRole) {
  open(kHosts);
  const rpc::Orders head = orders(0);
  EXPECT_THAT(daemons(head), ElementsAre("munged", "mariadb", "slurmdbd", "slurmctld", "slurmd"));
  EXPECT_EQ(head.startup_script() + head.runners(0).content(), "#!/bin/sh\nhead#!/bin/sh\nnode");
  EXPECT_EQ(head.startup_timeout_seconds(), 30);
  EXPECT_NE(file(head, "/etc/ssh/hostler/authorized_keys/bob"), "absent");
  EXPECT_EQ(file(head, "/etc/sudoers.d/hostler"), "\"ada\" ALL=(ALL:ALL) NOPASSWD: ALL\n");
  record_.set_admitted(false);
  EXPECT_NE(orders(0).version(), head.version());
  EXPECT_THAT(daemons(orders(0)), Not(Contains("slurmd")));
}

TEST_F(RealOrders, AHostsOwnServicesAreLeftAlone) {
  open(kHosts);
  const rpc::Orders head = orders(0);
  for (const char* path : {"/etc/ssh/sshd_config", "/etc/ssh/ssh_config", "/etc/ssh/ssh_host_ed25519_key"}) {
    EXPECT_EQ(file(head, path), "absent");
  }
  EXPECT_THAT(head.DebugString(), Not(HasSubstr("/etc/mysql")));
  EXPECT_THAT(head.daemons(2).environment(), Contains("MYSQL_UNIX_PORT=" + head.daemons(1).socket()));
  EXPECT_TRUE(std::ranges::find(head.files(), "/etc/hosts", &rpc::File::path)->block());
  EXPECT_EQ(file(head, "/etc/hosts"), "10.0.0.1 head\n10.0.0.2 n1\n");
  EXPECT_THAT(head.ssh().client_settings(), HasSubstr("Host n1 10.0.0.2\n  Port 2222\n"));
  EXPECT_EQ(head.groups(0).gid(), 3000);
}

TEST_F(RealOrders, HostsShareTheControllersStorage) {
  open(kHosts);
  EXPECT_THAT(mounts(orders(0)), ElementsAre("nas:/data /data nfs vers=3,ro"));
  EXPECT_EQ(orders(0).storage().shares(0).path(), "/home");
  EXPECT_THAT(orders(0).storage().clients(), ElementsAre("10.0.0.2"));
  EXPECT_THAT(mounts(orders(1)), ElementsAre("nas:/data /data nfs vers=3,ro", "10.0.0.1:/home /home nfs "));
  EXPECT_THAT(orders(1).storage().shares(), IsEmpty());
  EXPECT_THAT(orders(1).daemons(1).devices(), ElementsAre("/dev/nvidia3"));
}

TEST_F(RealOrders, AHostsScriptRunsAgainWhenItIsTold) {
  open(kHosts);
  const std::string revision = orders(1).startup_revision();
  record_.set_failures(1);
  EXPECT_EQ(orders(1).startup_revision(), revision);
  record_.set_script_runs(1);
  EXPECT_NE(orders(1).startup_revision(), revision);
}

TEST_F(RealOrders, ACloudControllerKeepsItsSharesWithItsState) {
  open(kCloud);
  const rpc::Orders controller = orders(0);
  EXPECT_THAT(mounts(controller), ElementsAre("/var/lib/hostler/shares/home /home none bind,nosuid,nodev"));
  EXPECT_THAT(controller.storage().clients(), ElementsAre("10.1.0.0/20"));
  EXPECT_EQ(file(controller, "/etc/hosts"), "absent");
  EXPECT_EQ(file(controller, "/etc/ssh/hostler/authorized_keys/bob"), "absent");
  EXPECT_EQ(std::ranges::find(controller.accounts(), "bob", &rpc::Account::name)->uid(), 60002);
  EXPECT_THAT(mounts(orders(1)), ElementsAre(HasSubstr(":/var/lib/hostler/shares/home /home nfs"), " /scratch xfs "));
}

TEST_F(RealOrders, ACloudNodeIsFittedOutBeforeItsOwnScript) {
  open(kCloud);
  const rpc::Orders node = orders(1);
  Strings steps;
  for (const model::Runner& runner : node.runners()) {
    steps.push_back(runner.destination());
    EXPECT_TRUE(is_shell(runner.content())) << runner.content();
  }
  EXPECT_THAT(steps, ElementsAre("hostler-networks", "hostler-ansible", "hostler-docker", "startup-script-of-a"));
  EXPECT_EQ(run_checked({.argv = {"sh"}, .input = file(node, "/etc/profile.d/hostler-proxy.sh") + "echo $https_proxy"}),
            "a'b\n");
  EXPECT_EQ(file(node, "/etc/modprobe.d/hostler-lnet.conf"), "options lnet accept_port=6988\n");
  EXPECT_THAT(node.daemons(1).devices(), ElementsAre("/dev/nvidia0", "/dev/nvidia1"));
}

TEST_F(RealOrders, ImexIsSwitchedOnWhereTheImageHasIt) {
  open(kCloud);
  for (const char* path : {"/etc/slurm/prolog.d/000000", "/etc/slurm/epilog.d/000000"}) {
    EXPECT_THAT(file(orders(1), path), HasSubstr("nvidia-imex"));
    EXPECT_TRUE(is_shell(file(orders(1), path)));
  }
  resolved::Cluster cluster = book_->cluster();
  EXPECT_THAT(slurm::slurm_conf(cluster, {}), testing::AllOf(HasSubstr("DeferBatch"), Not(HasSubstr("SwitchType"))));
  EXPECT_THAT(slurm::slurm_conf(cluster, {.imex = true}), HasSubstr("SwitchType=switch/nvidia_imex\n"));
  cluster.set_provider("local");
  EXPECT_THAT(slurm::slurm_conf(cluster, {.imex = true}), Not(testing::ContainsRegex("Prolog|SwitchType")));
}

}  // namespace
}  // namespace hostler::steward
