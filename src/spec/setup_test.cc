#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "spec/catalogue.h"
#include "spec/cidr.h"
#include "spec/machines.h"
#include "spec/references.h"
#include "spec/sample_cluster.h"
#include "spec/shaping.h"

namespace hostler {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string kStorage = R"("storageResources": {
  "b": {"config": {"newBucket": {"bucket": "data", "options": {"randomSuffix": true}}}},
  "n": {"config": {"existingNfs": {"serverIpAddress": "10.1.2.3", "remoteMount": "/x"}}}})";

resolved::Cluster with_set(const std::string& fields, const std::string& more = {}) {
  return sample_cluster(R"("nodeSets": [{"id": "a", "computeId": "gpu", )" + fields + "}]" + more, kStorage);
}

std::string instance(const std::string& fields) { return R"("computeInstance": {)" + fields + "}"; }

std::string figures(const std::string& fields) {
  const resolved::Shape shape = with_set(fields).node_sets(0).shape();
  return fmt::format("{} CPUs, {} sockets, {} threads", shape.cpus(), shape.sockets(), shape.threads_per_core());
}

TEST(Shaping, ThreadsCoresAndFigures) {
  EXPECT_EQ(figures(instance("")), "24 CPUs, 1 sockets, 2 threads");
  EXPECT_EQ(figures(instance(R"("instanceOptions": {"threadsPerCore": 1})")), "12 CPUs, 1 sockets, 1 threads");
  EXPECT_EQ(figures(instance(R"("instanceOptions": {"visibleCoreCount": 5})")), "10 CPUs, 1 sockets, 2 threads");
  EXPECT_EQ(figures(R"("shape": {"coresPerSocket": 6})"), "24 CPUs, 2 sockets, 2 threads");
  EXPECT_EQ(figures(R"("shape": {"threadsPerCore": 1})"), "24 CPUs, 1 sockets, 1 threads");
  EXPECT_EQ(figures(R"("shape": {"sockets": 2, "coresPerSocket": 2})"), "8 CPUs, 2 sockets, 2 threads");
}

TEST(Shaping, EveryMachineTypeCanHaveOneThreadACore) {
  model::InstanceOptions options;
  options.set_threads_per_core(1);
  for (const MachineType& type : machine_catalogue()) {
    const resolved::Shape shape = with_options(type.shape, options);
    EXPECT_EQ(shape.cpus() * type.shape.threads_per_core(), type.shape.cpus()) << type.name();
    EXPECT_EQ(shape.sockets(), type.shape.sockets()) << type.name();
  }
}

TEST(Setup, FaultsNameTheirField) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("shape": {"coresPerSocket": 5})", "shape: does not divide"},
      {R"("shape": {"coresPerSocket": 2000000000})", "shape: makes more than"},
      {R"("shape": {"realMemoryMib": 999999})", "shape: asks for"},
      {R"("placement": {"maxDistance": 2})", "maxDistance: needs compact"},
      {R"("neverSuspend": true, "suspendTime": "5s")", "neverSuspend: cannot"},
      {instance(R"("instanceOptions": {"visibleCoreCount": 13})"), "has 12 cores"},
      {instance(R"("instanceOptions": {"networkInterfaces": [{"networkId": "x"}]})"), "networkId: there is no"},
      {instance(R"("localSsd": {"localMount": "/etc/x"})"), "localMount: \"/etc/x\" would cover"},
      {instance(R"("localSsd": {"localMount": "/home"})"), "localMount: shared storage"},
      {instance(R"("localSsd": {"localMount": "/l", "permissions": "999"})"), "permissions: "},
      {instance(R"("runners": [{"destination": "a"}])"), "runners[0].type: is required"},
      {instance(R"("runners": [{"type": "DATA", "destination": "../a"}])"), "destination: \"../a\" must name a file"},
      {instance(R"("runners": [{"type": "DATA", "destination": "/etc/"}])"), "must name a file"},
      {instance(R"("runners": [{"type": "DATA", "destination": "a", "base64Content": "!"}])"), "is not Base64"},
      {instance(R"("runners": [{"type": "DATA", "destination": "a", "content": ")" + std::string(5'000'000, 'x') +
                "\"}]"),
       "4 MB in all"},
      {instance(R"("startupScript": "${hostler:storage.c.name}")"), "there is no storage resource \"c\""},
      {instance(R"("startupScript": "${hostler:storage.b.size}")"), "must end in serverIp or name"}};
  for (const auto& [fields, message] : cases) {
    const std::string& given = fields;
    EXPECT_THAT([&] { with_set(given); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

TEST(Infrastructure, FaultsNameTheirField) {
  const auto network = [](const std::string& config, const std::string& rest) {
    return R"("networkResources": {"n": {"config": {"newNetwork": {"network": "n")" + config + "}}" + rest + "}}";
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {network(R"(, "subnetworks": [{"name": "s", "ipRange": "10.0.0.0/33"}])", ""), "subnetworks[0].ipRange"},
      {network(R"(, "options": {"cloudNat": true})", ""), "needs a Cloud Router"},
      {network("", R"(, "firewallRules": [{"name": "r"}])"), "needs either allow or deny"},
      {network("", R"(, "firewallRules": [{"name": "r", "allow": [{"protocol": "tcp", "ports": ["70000"]}]}])"),
       "allow[0].ports[0]"},
      {R"("images": {"i": {"family": "f"}})", "images[i].sourceImage: is required"}};
  for (const auto& [top, message] : cases) {
    const std::string& given = top;
    EXPECT_THAT([&] { sample_cluster("", given); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

TEST(Setup, ExclusivePartitionsNodesGoAtOnceUnlessTheFileSaysOtherwise) {
  const std::string exclusive = R"(, "partitions": [{"id": "p", "nodeSetIds": ["a"], "exclusive": true}])";
  EXPECT_EQ(with_set(R"("maxDynamicNodeCount": 1)", exclusive).node_sets(0).suspend_seconds(), 1);
  EXPECT_EQ(with_set(R"("suspendTime": "9s")", exclusive).node_sets(0).suspend_seconds(), 9);
}

TEST(Setup, RunnersAndLocalSsdsRebuildAMachine) {
  std::set<std::string> revisions;
  for (const char* fields : {"", R"("runners": [{"type": "DATA", "destination": "a"}])",
                             R"("runners": [{"type": "DATA", "destination": "a", "content": "x"}])",
                             R"("localSsd": {"localMount": "/l"})"}) {
    EXPECT_TRUE(revisions.insert(machine_revision(with_set(instance(fields)).node_sets(0))).second) << fields;
  }
  EXPECT_TRUE(
      revisions.contains(machine_revision(with_set(instance(R"("software": {"ansible": true})")).node_sets(0))));
}

TEST(References, AreFilledAndShellVariablesAreNot) {
  resolved::Cluster cluster = with_set(instance(""));
  cluster.set_uid("0123456789abcdef");
  EXPECT_EQ(fill_references("${hostler:storage.b.name} ${hostler:storage.b.serverIp} ${hostler:storage.n.serverIp} "
                            "${HOME} ${hostler:storage.",
                            cluster, "10.77.0.2"),
            "data-01234567 10.77.0.2 10.1.2.3 ${HOME} ${hostler:storage.");
  EXPECT_TRUE(rc::check([&] {
    const Strings pieces{"${hostler:storage.", "zz", ".", "}", "name", "$"};
    const std::string text = join(*rc::gen::container<Strings>(rc::gen::elementOf(pieces)), "");
    RC_ASSERT(fill_references(text, cluster, "") == text);
  }));
}

TEST(Cidr, PartsOfARange) {
  EXPECT_EQ(Cidr::parse("192.168.128.7/18")->part(3, 7)->text(), "192.168.184.0/21");
  EXPECT_EQ(Cidr::parse("0.0.0.0/0")->part(32, 258)->text(), "0.0.1.2/32");
  EXPECT_FALSE(Cidr::parse("10.0.0.0/9")->part(1, 2));
  EXPECT_FALSE(Cidr::parse("10.0.0.0/9")->part(24, 0));
  EXPECT_FALSE(Cidr::parse("10.0.0/9"));
}

}  // namespace
}  // namespace hostler
