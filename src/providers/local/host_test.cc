#include <gmock/gmock.h>
#include <unistd.h>

#include "base/error.h"
#include "providers/local/id_map.h"
#include "providers/local/image.h"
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

TEST_F(Prerequisites, AnImageSparesThisMachineSlurm) {
  missing_.insert({"slurmd", "mariadbd", "sshd", "munged"});
  EXPECT_THAT(remedies({.ansible = true, .image = true}), IsEmpty());
  missing_.insert("runc");
  EXPECT_THAT(remedies({.image = true}), ElementsAre("sudo apt-get install --no-install-recommends runc"));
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

TEST(Image, LinksAreFollowedInsideIt) {
  const TemporaryFolder image;
  fs::create_directories(image.path() / "usr/sbin/sshd");
  write_file(image.path() / "usr/sbin/slurmd-wlm", "");
  fs::create_symlink("/usr/sbin/slurmd-wlm", image.path() / "usr/sbin/slurmd");
  fs::create_symlink("/bin/sh", image.path() / "usr/sbin/munged");
  fs::create_symlink("../../../../../../../../bin/sh", image.path() / "usr/sbin/sackd");
  EXPECT_TRUE(image_has_program(image.path(), "slurmd"));
  for (const char* program : {"munged", "sackd", "sshd", "sh"}) EXPECT_FALSE(image_has_program(image.path(), program));
}

TEST(Image, SaysWhyAFolderIsNoRoot) {
  const TemporaryFolder folder;
  const fs::path image = folder.path() / "root";
  const auto expect_refusal = [&](const std::string& cause, uid_t root_id = getuid()) {
    EXPECT_THAT([&] { require_root_folder(image, root_id); }, testing::ThrowsMessage<Error>(HasSubstr(cause)));
  };
  expect_refusal("No such file");
  fs::create_directories(image / "bin");
  expect_refusal("it has no bin/sh");
  std::string shell = read_file("/proc/self/exe", 64);
  write_file(image / "bin/sh", shell);
  fs::create_directory(image / "etc");
  fs::create_symlink("/etc/passwd", image / "etc/passwd");
  expect_refusal("it has no file etc/passwd");
  for (const char* file : {"etc/passwd", "etc/group"}) write_file(image / file, "");
  EXPECT_NO_THROW(require_root_folder(image, getuid()));
  expect_refusal("root on your clusters is 500000", 500000);
  ++shell.at(18);
  write_file(image / "bin/sh", shell);
  expect_refusal("another kind of processor");
}

TEST(Image, KeepsOnlyItsSystemAccounts) {
  EXPECT_EQ(system_entries("root:x:0:0\n_apt:x:42:65534\nweb:x:402:402\nbuilder:x:1000:1000\n\nslurm:x:64030:64030\n"
                           "nobody:x:65534:65534"),
            "root:x:0:0\n_apt:x:42:65534\nnobody:x:65534:65534\n");
}

}  // namespace
}  // namespace hostler::local
