#include <gmock/gmock.h>

#include "base/crypto.h"
#include "base/time.h"
#include "base/user.h"
#include "providers/local/local_provider.h"
#include "spec/sample_cluster.h"

// What the director and the steward count on from every provider, tried on the real thing.
namespace hostler {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class ProviderContract : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const auto program = environment("HOSTLER_PROGRAM");
    ASSERT_TRUE(program) << "HOSTLER_PROGRAM must name the built program";
    cluster_.set_provider(GetParam());
    cluster_.set_uid(random_hex(8));
    provider_ = std::make_unique<local::LocalProvider>(cluster_, ProviderSite{home_.path(), *program});
    provider_->create_network();
    provider_->create_storage(cluster_.storage(0));
  }

  void TearDown() override {
    if (provider_) provider_->destroy({}, {});
  }

  rpc::MachineRequest request(const std::string& name, int number) const {
    rpc::MachineRequest request;
    request.set_name(name);
    request.set_role(rpc::COMPUTE);
    request.set_address(machine_address(number));
    *request.mutable_mounts() = cluster_.login().mounts();
    return request;
  }

  Strings listed() const {
    Strings names;
    for (const rpc::Machine& machine : provider_->fleet().list_machines())
      names.push_back(machine.name() + (machine.running() ? "" : " (stopped)"));
    return names;
  }

  TemporaryFolder home_;
  resolved::Cluster cluster_ = sample_cluster("");
  std::unique_ptr<local::LocalProvider> provider_;
};

TEST_P(ProviderContract, EveryStepIsSafeToRepeat) {
  for (int round = 0; round < 2; ++round) {
    provider_->create_network();
    provider_->create_storage(cluster_.storage(0));
    provider_->fleet().create_machine(request("lab-a-0", 1));
    provider_->fleet().create_machine(request("lab-a-1", 2));
    EXPECT_THAT(listed(), UnorderedElementsAre("lab-a-0", "lab-a-1"));
  }
  for (int round = 0; round < 2; ++round) {
    provider_->fleet().delete_machine("lab-a-0");
    EXPECT_THAT(listed(), ElementsAre("lab-a-1"));
  }
  for (int round = 0; round < 2; ++round) {
    provider_->destroy({}, {});
    EXPECT_THROW(listed(), Error);
    EXPECT_FALSE(fs::exists(provider_->storage_location(cluster_.storage(0))));
  }
}

TEST_P(ProviderContract, HalfMadeMachineIsListedAndReplaced) {
  rpc::MachineRequest broken = request("lab-a-0", 1);
  broken.mutable_mounts(0)->set_storage_id("unknown");
  EXPECT_THROW(provider_->fleet().create_machine(broken), Error);
  EXPECT_THAT(listed(), ElementsAre("lab-a-0 (stopped)"));
  provider_->fleet().create_machine(request("lab-a-0", 1));
  EXPECT_THAT(listed(), ElementsAre("lab-a-0"));
}

TEST_P(ProviderContract, ARebootKeepsTheHostAndAReplacementLeavesAnAvoidedOne) {
  const auto host = [this] { return provider_->fleet().list_machines().at(0).place().host(); };
  rpc::MachineRequest node = request("lab-a-0", 1);
  provider_->fleet().create_machine(node);
  const std::string first = host();
  provider_->fleet().reboot_machine("lab-a-0");
  EXPECT_THAT(listed(), ElementsAre("lab-a-0"));
  EXPECT_EQ(host(), first);

  provider_->fleet().delete_machine("lab-a-0");
  EXPECT_THROW(provider_->fleet().reboot_machine("lab-a-0"), Error);
  node.add_avoid_hosts(first);
  provider_->fleet().create_machine(node);
  EXPECT_THAT(host(), testing::Not(testing::AnyOf(first, "")));
}

TEST_P(ProviderContract, NameThatIsAPathIsInvalid) {
  try {
    provider_->fleet().create_machine(request("../storage", 1));
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::kInvalid);
  }
  EXPECT_THAT(listed(), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(All, ProviderContract, testing::Values("local"));

}  // namespace
}  // namespace hostler
