#include <gmock/gmock.h>

#include "base/error.h"
#include "providers/local/id_map.h"
#include "providers/local/prerequisites.h"

namespace hostler::local {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Ids, TakesTheUsersFirstRangeThatIsLargeEnough) {
  const std::string text = "adam:100000:65536\r\nada:200000:1000\n\nbroken\n1001:300000:65536\nada:400000:65536\n";
  EXPECT_EQ(find_subordinate_range(text, "ada", 1001), 300000);
  EXPECT_EQ(find_subordinate_range(text, "ada", 7), 400000);
  EXPECT_EQ(find_subordinate_range(text, "bob", 7), std::nullopt);
}

TEST(Ids, CallerIsMappedOnlyWhenAskedAndNeverAsRoot) {
  EXPECT_THAT(id_ranges(500000, 42, CallerMapping::kNone), ElementsAre(IdRange{0, 500000, 65536}));
  EXPECT_THAT(id_ranges(500000, 42, CallerMapping::kAsOwner),
              ElementsAre(IdRange{0, 500000, 1000}, IdRange{1000, 42, 1}, IdRange{1001, 501001, 64535}));
}

// A machine that has everything, until a test takes something away.
class Prerequisites : public testing::Test {
 protected:
  Strings remedies(const CheckScope& scope = {}) const {
    Strings remedies;
    for (const api::Finding& finding : check_prerequisites(host_, scope)) {
      if (!finding.ok()) remedies.push_back(finding.remedy());
    }
    return remedies;
  }

  std::set<std::string> missing_{"sackd"};
  std::map<std::string, std::string> sysctls_;
  HostFacts host_{.has_program = [this](const std::string& name) { return !missing_.contains(name); },
                  .sysctl = [this](const std::string& name) { return sysctls_[name]; },
                  .find_subordinate_ids = [] {},
                  .try_namespaces = [] {},
                  .can_open_tun = true,
                  .program = "/opt/my tools/hostler"};
};

TEST_F(Prerequisites, NamesThePackagesOfMissingPrograms) {
  EXPECT_THAT(remedies({.internet = true, .thorough = true}), IsEmpty());
  missing_.insert({"sshd", "newuidmap", "slirp4netns"});
  EXPECT_THAT(remedies(), ElementsAre("sudo apt-get install --no-install-recommends openssh-server uidmap"));
  EXPECT_THAT(remedies({.internet = true}), ElementsAre(HasSubstr("slirp4netns")));
}

TEST_F(Prerequisites, AnsibleIsNeededOnlyForItsRunners) {
  missing_.insert("ansible-playbook");
  EXPECT_THAT(remedies(), IsEmpty());
  EXPECT_THAT(remedies({.ansible = true}), ElementsAre(HasSubstr("ansible-core")));
}

TEST_F(Prerequisites, PassesOnTheRemedyForMissingIds) {
  host_.find_subordinate_ids = [] { throw Error(ErrorKind::kDenied, "none", "sudo usermod"); };
  EXPECT_THAT(remedies(), ElementsAre("sudo usermod"));
}

TEST_F(Prerequisites, NamesEachRestrictionOnNamespaces) {
  sysctls_ = {{"user/max_user_namespaces", "0"}};
  EXPECT_THAT(remedies(), ElementsAre(HasSubstr("user.max_user_namespaces=")));
  sysctls_ = {{"kernel/unprivileged_userns_clone", "0"}};
  EXPECT_THAT(remedies(), ElementsAre(HasSubstr("unprivileged_userns_clone=1")));
  host_.root = true;
  EXPECT_THAT(remedies(), IsEmpty());
}

TEST_F(Prerequisites, BlamesAppArmorOnlyWhereItBites) {
  sysctls_ = {{"kernel/apparmor_restrict_unprivileged_userns", "1"}};
  EXPECT_THAT(remedies(), IsEmpty());
  host_.try_namespaces = [] { throw Error(ErrorKind::kDenied, "cannot mount"); };
  EXPECT_THAT(remedies(),
              ElementsAre(HasSubstr(R"(profile hostler "/opt/my tools/hostler" flags=(unconfined) { userns, })")));
}

}  // namespace
}  // namespace hostler::local
