#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <sys/stat.h>

#include <atomic>

#include "agent/machine/adoption.h"
#include "agent/machine/claimed_files.h"
#include "agent/machine/exports.h"
#include "agent/machine/local_ssds.h"
#include "agent/machine/mounts.h"
#include "agent/machine/own_ssh.h"
#include "agent/machine/packages.h"
#include "agent/machine/silence_watch.h"
#include "agent/machine/storage_keeper.h"
#include "agent/machine/system_files.h"
#include "base/error.h"
#include "base/json.h"
#include "base/paths.h"

namespace hostler::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

TEST(MarkedBlock, ComesAndGoesWithoutATrace) {
  EXPECT_TRUE(rc::check([](const std::string& text, const std::string& first, const std::string& second) {
    RC_ASSERT(with_block(with_block(text, first), second) == with_block(text, second));
    RC_ASSERT(with_block(with_block(text, first), "") == text);
  }));
}

TEST(MarkedBlock, StaysWhereItWasMovedAndSparesWhatFollowsALostEnd) {
  const std::string block = with_block("", "a");
  EXPECT_EQ(with_block("top\n" + block + "end\n", "b"), "top\n" + with_block("end\n", "b"));
  EXPECT_EQ(with_block(block.substr(0, block.find('\n') + 1) + "mine\r\n", ""), "mine\r\n");
}

class OnAMachine : public testing::Test {
 protected:
  void SetUp() override {
    put("/etc/passwd",
        "root:x:0:0::/root:/bin/bash\nada:x:1507:100:Ada:/data/ada:/bin/zsh\nmunge:x:108:113::/:/bin/false\n");
    put("/etc/shadow", "root:*:1::::::\nada:$6$secret:1::::::\n", 0640);
    put("/etc/group", "root:x:0:\nusers:x:100:\nmunge:x:113:\ndocker:x:999:eve,ada\n");
    put("/etc/gshadow", "root:*::\ndocker:!::eve,ada\n", 0640);
    put("/etc/.pwd.lock", "");
  }

  void put(const std::string& path, const std::string& text, mode_t mode = 0644) const {
    fs::create_directories(journal_.at(path).parent_path());
    write_file(journal_.at(path), text, {.mode = mode});
  }

  std::string text(const std::string& path) const { return read_file(journal_.at(path)); }

  // All but hostler's own folder, which holds the journal.
  std::map<std::string, std::string> snapshot() const {
    std::map<std::string, std::string> found;
    for (const auto& entry : fs::recursive_directory_iterator(root_.path())) {
      if (is_within(entry.path(), journal_.at("/opt"))) continue;
      found[entry.path()] = std::to_string(static_cast<int>(entry.symlink_status().permissions())) +
                            (entry.is_symlink()        ? fs::read_symlink(entry).string()
                             : entry.is_regular_file() ? read_file(entry)
                                                       : "");
    }
    return found;
  }

  rpc::Orders adopt(const std::string& json) const {
    const auto orders = from_json<rpc::Orders>(json);
    remove_unordered_accounts(orders, journal_);
    return adopt_accounts(orders, journal_, [this](const std::string& database, const Strings&) {
      return database == "passwd" ? directory_users_ : directory_groups_;
    });
  }

  TemporaryFolder root_;
  Journal journal_{root_.path()};
  Strings directory_users_;
  Strings directory_groups_;
};

TEST_F(OnAMachine, WhatWasReplacedComesBackAndDataStays) {
  put("/etc/slurm/slurm.conf", "theirs", 0600);
  put("/etc/slurm/prolog.d/site", "their prolog");
  put("/etc/hosts", "127.0.1.1 head", 0664);
  auto before = snapshot();

  const auto orders = from_json<rpc::Orders>(R"({
    "folders": [{"path": "/etc/slurm/prolog.d", "mode": 493, "exclusive": true}, {"path": "/var/spool/slurmd", "mode": 493}],
    "files": [{"path": "/etc/slurm/slurm.conf", "content": "b3Vycw==", "mode": 420},
              {"path": "/etc/hosts", "content": "b3Vycw==", "block": true}]})");
  claim_files(orders, journal_);
  claim_files(orders, journal_);
  journal_.ensure_folder("/mnt/empty");
  journal_.ensure_folder("/apps");
  EXPECT_EQ(text("/etc/slurm/slurm.conf"), "ours");
  EXPECT_EQ(text("/etc/slurm/slurm.conf.before-hostler"), "theirs");
  EXPECT_TRUE(fs::is_empty(journal_.at("/etc/slurm/prolog.d")));
  EXPECT_EQ(text("/etc/hosts"), with_block("127.0.1.1 head", "ours"));

  put("/var/spool/slurmd/cred_state", "");
  put("/apps/thesis", "mine");
  for (const char* kept : {"/apps", "/apps/thesis"}) before[journal_.at(kept)] = snapshot().at(journal_.at(kept));
  EXPECT_THAT(Journal(root_.path()).restore_files(), IsEmpty());
  EXPECT_EQ(snapshot(), before);
}

TEST_F(OnAMachine, StateFromAnEarlierMachineIsNotSetAside) {
  put("/var/lib/hostler/slurm/job_state", "jobs");
  journal_.claim("/var/lib/hostler/slurm");
  EXPECT_EQ(text("/var/lib/hostler/slurm/job_state"), "jobs");
}

TEST_F(OnAMachine, NothingThatWasSetAsideIsOverwritten) {
  put("/etc/a", "new");
  put("/etc/a.before-hostler", "old");
  EXPECT_THAT([&] { journal_.write("/etc/a", "ours"); },
              ThrowsMessage<Error>(HasSubstr("/etc/a.before-hostler exists")));
  journal_.restore_files();
  EXPECT_EQ(text("/etc/a") + text("/etc/a.before-hostler"), "newold");
}

TEST_F(OnAMachine, ASlurmFromSourceFindsHostlersFiles) {
  put("/usr/local/etc/slurm.conf", "theirs");
  put("/etc/slurm/plugstack.conf", "required pyxis");
  const auto before = snapshot();
  link_slurm_configuration("/usr/bin/sinfo", journal_);
  EXPECT_EQ(snapshot(), before);
  link_slurm_configuration("/usr/local/bin/sinfo", journal_);
  EXPECT_EQ(fs::read_symlink(journal_.at("/usr/local/etc/slurm.conf")), "/etc/slurm/slurm.conf");
  EXPECT_EQ(fs::read_symlink(journal_.at("/usr/local/etc/slurm/plugstack.conf")), "/etc/slurm/plugstack.conf");
  journal_.restore_files();
  EXPECT_EQ(snapshot(), before);
}

constexpr const char* kUsers = R"({
  "accounts": [{"name": "munge", "uid": 402, "anyUid": true}, {"name": "mysql", "uid": 108, "anyUid": true},
               {"name": "ada", "uid": 2000, "home": "/home/ada"}, {"name": "bob", "uid": 2001, "home": "/home/bob"},
               {"name": "cy", "uid": 2002, "gid": 100, "home": "/home/cy"}],
  "groups": [{"name": "docker", "gid": 3000, "members": ["ada", "bob"]}, {"name": "lab", "gid": 3001, "members": ["cy"]}],
  "files": [{"path": "/key", "owner": 402}], "daemons": [{"name": "munged", "uid": 402}]})";

TEST_F(OnAMachine, AccountsAreAdoptedOrMade) {
  const std::string passwd = text("/etc/passwd");
  const rpc::Orders local = adopt(kUsers);
  EXPECT_EQ(text("/etc/passwd"), passwd +
                                     "mysql:x:109:109::/nonexistent:/usr/sbin/nologin\n"
                                     "bob:x:2001:2001::/home/bob:/bin/bash\ncy:x:2002:100::/home/cy:/bin/bash\n");
  EXPECT_THAT(text("/etc/group"), HasSubstr("docker:x:999:eve,ada,bob\nlab:x:3001:cy\nmysql:x:109:\nbob:x:2001:\n"));
  EXPECT_THAT(text("/etc/gshadow"), HasSubstr("docker:!::eve,ada,bob\n"));
  EXPECT_THAT(text("/etc/shadow"), HasSubstr("ada:$6$secret:1::::::\nmysql:*:::::::\n"));
  EXPECT_EQ(fs::status(journal_.at("/etc/shadow")).permissions(), fs::perms(0640));
  EXPECT_TRUE(same_message(
      local.accounts(2), from_json<rpc::Account>(R"({"name": "ada", "uid": 1507, "gid": 100, "home": "/data/ada"})")));
  EXPECT_EQ(local.files(0).owner(), 108);
  EXPECT_EQ(std::pair(local.daemons(0).uid(), local.daemons(0).gid()), std::pair(108U, 113U));
  // As a restarted agent does.
  EXPECT_TRUE(same_message(adopt(to_json(local)), local));
}

TEST_F(OnAMachine, OnlyTheAccountsThatHostlerMadeAreRemoved) {
  const auto before = snapshot();
  adopt(kUsers);
  adopt(R"({"accounts": [{"name": "bob", "uid": 2001, "home": "/home/bob"}]})");
  EXPECT_THAT(text("/etc/group"), testing::EndsWith("docker:x:999:eve,ada\nbob:x:2001:\n"));
  remove_unordered_accounts({}, journal_);
  EXPECT_EQ(snapshot(), before);
}

TEST_F(OnAMachine, ADirectorysUsersAreAdoptedAndItsIdsAvoided) {
  directory_users_ = {"ext_grace:*:3500000000:3500000000::/home/ext_grace:/bin/bash"};
  directory_groups_ = {"staff:*:7000:dan"};
  const std::string passwd = text("/etc/passwd");
  const rpc::Orders local = adopt(R"({"accounts": [{"name": "ext_grace", "uid": 60001, "home": "/home/ext_grace"}],
                                      "groups": [{"name": "staff", "gid": 60002, "members": ["ext_grace"]}]})");
  EXPECT_EQ(local.accounts(0).uid(), 3500000000);
  EXPECT_EQ(text("/etc/passwd"), passwd);
  EXPECT_THAT(text("/etc/group"), HasSubstr("staff:x:7000:ext_grace\n"));
  EXPECT_THAT([&] { adopt(R"({"accounts": [{"name": "bob", "uid": 3500000000, "home": "/home/bob"}]})"); },
              ThrowsMessage<Error>(HasSubstr("which ext_grace has on this machine")));
}

TEST_F(OnAMachine, ATakenIdChangesNothing) {
  const auto before = snapshot();
  EXPECT_THAT(
      [&] {
        adopt(
            R"({"accounts": [{"name": "al", "uid": 2000, "home": "/h"}, {"name": "bob", "uid": 1507, "home": "/h"}]})");
      },
      ThrowsMessage<Error>("cannot make the account bob with the id 1507, which ada has on this machine"));
  EXPECT_THAT([&] { adopt(R"({"accounts": [{"name": "bob", "uid": 999, "home": "/h"}]})"); },
              ThrowsMessage<Error>(HasSubstr("which docker has")));
  EXPECT_EQ(snapshot(), before);
}

TEST_F(OnAMachine, LocalSsdsAreWholeDisks) {
  for (const char* name : {"local-nvme-ssd-1", "local-nvme-ssd-0", "local-nvme-ssd-0-part1", "persistent-disk-0"}) {
    put(std::string("/by-id/google-") + name, "");
  }
  EXPECT_THAT(find_local_ssds(journal_.at("/by-id")),
              ElementsAre(testing::EndsWith("ssd-0"), testing::EndsWith("ssd-1")));
  EXPECT_THAT(find_local_ssds(journal_.at("/none")), IsEmpty());
}

Strings missing(const std::string& settings, const std::string& folder, const std::string& programs) {
  const Strings present = split("sudo ssh-keygen setpriv " + programs, ' ');
  return missing_packages(from_json<rpc::MachineSettings>(settings), true, [&](std::string_view name) {
    return std::ranges::count(present, name) > 0 ? std::optional(fs::path(folder) / name) : std::nullopt;
  });
}

TEST(Packages, OnlyWhatTheRolesLackIsInstalled) {
  EXPECT_THAT(missing(R"({"controller": true, "servesNfs": true})", "/usr/bin", ""),
              ElementsAre("slurm-client", "slurmctld", "slurmdbd", "munge", "mariadb-server-core",
                          "mariadb-client-core", "nfs-kernel-server"));
  EXPECT_THAT(missing(R"({"computes": true, "mountsNfs": true})", "/usr/bin", "sinfo munged"),
              ElementsAre("slurmd", "dbus", "nfs-common"));
  EXPECT_THAT(missing(R"({"computes": true})", "/usr/local/bin", "sinfo slurmd sackd dbus-broker"), IsEmpty());
  EXPECT_THAT([] { missing(R"({"computes": true})", "/usr/local/bin", "sinfo"); },
              ThrowsMessage<Error>("the Slurm in /usr/local has no slurmd"));
}

TEST(OwnSsh, TheEarlierPlacesForKeysAreKept) {
  const Strings earlier = sshd_values("port 22\nauthorizedkeysfile .ssh/keys /etc/keys/%u\n", "authorizedkeysfile");
  const Strings files = authorized_keys_files("/etc/ssh/hostler/a", earlier, HomeKeys::kTrusted);
  EXPECT_THAT(files,
              ElementsAre("/etc/ssh/hostler/a/%u", "/etc/ssh/hostler/kept_keys/%u", ".ssh/keys", "/etc/keys/%u"));
  EXPECT_EQ(authorized_keys_files("/etc/ssh/hostler/a", files, HomeKeys::kTrusted), files);
  EXPECT_THAT(authorized_keys_files("/a", files, HomeKeys::kIgnored), testing::Each(testing::StartsWith("/")));
  EXPECT_THAT(authorized_keys_files("/etc/ssh/hostler/a", {"none"}, HomeKeys::kTrusted),
              Not(testing::Contains("none")));
  EXPECT_EQ(expand_keys_file(".ssh/keys", "ada", "/home/ada", 7), "/home/ada/.ssh/keys");
  EXPECT_EQ(expand_keys_file("%h/%%u-%u-%U", "ada", "/home/ada", 7), "/home/ada/%u-ada-7");
}

TEST(Exports, GoToTheNamedClientsAlone) {
  auto orders = from_json<rpc::StorageOrders>(R"({"shares": [{"path": "/my data"}]})");
  EXPECT_EQ(exports_text(orders), "");
  orders.add_clients("10.0.0.2");
  orders.add_clients("10.1.0.0/24");
  EXPECT_THAT(split(exports_text(orders), '\n'), ElementsAre("/my\\040data \\", testing::StartsWith("  10.0.0.2(rw,"),
                                                             testing::StartsWith("  10.1.0.0/24(rw,"), ""));
}

TEST(Mounts, AreReadAndMade) {
  const auto entries = parse_mountinfo(
      "36 35 98:0 / /my\\040data rw shared:1 master:2 - nfs4 head:/my\\040data rw\nbroken - a b\n"
      "37 35 0:1 / /run rw - tmpfs tmpfs rw\n");
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(entries[0].path + " " + entries[0].source, "/my data head:/my data");
  EXPECT_EQ(entries[1].path, "/run");
  EXPECT_THAT(mount_command(
                  from_json<rpc::FileSystem>(R"({"path": "/a", "source": "s:/b", "type": "nfs", "options": "bg,ro"})")),
              ElementsAre("mount", "-t", "nfs", "-o", "ro,retry=0", "s:/b", "/a"));
  EXPECT_THAT(mount_command(from_json<rpc::FileSystem>(R"({"path": "/a", "source": "-a", "type": "gcsfuse"})")),
              ElementsAre("mount", "-t", "gcsfuse", "--", "-a", "/a"));
}

TEST(SilenceWatch, TellsOfAProbeThatHangsUntilItEnds) {
  const TemporaryFolder folder;
  SilenceWatch watch({"sh", "-c", R"(until [ -e "$0" ]; do sleep 0.01; done)", folder.path() / "answer"}, 10ms);
  EXPECT_FALSE(watch.is_silent());
  EXPECT_TRUE(poll_until(1min, [&] { return watch.is_silent(); }));
  write_file(folder.path() / "answer", "");
  EXPECT_TRUE(poll_until(1min, [&] { return !watch.is_silent(); }));
}

TEST(StorageKeeper, TriesUntilItWorksAndOncePerRevision) {
  std::atomic<bool> server_is_up = false;
  std::atomic<int> mounts = 0;
  const StorageKeeper::Work work = [&](const auto&) {
    if (!server_is_up) throw Error(ErrorKind::kFailed, "no server");
    ++mounts;
  };
  StorageKeeper keeper(1h);
  ASSERT_TRUE(poll_until(1min, [&] { return keeper.advance("1", work)->message == "no server (still trying)"; }));
  EXPECT_FALSE(keeper.advance("1", work)->overdue);
  server_is_up = true;
  ASSERT_TRUE(poll_until(1min, [&] { return !keeper.advance("1", work); }));
  EXPECT_FALSE(keeper.advance("1", work));
  EXPECT_EQ(mounts, 1);
  keeper.forget();
  ASSERT_TRUE(poll_until(1min, [&] { return !keeper.advance("1", work); }));
  EXPECT_EQ(mounts, 2);
}

TEST(StorageKeeper, WorkThatHangsIsReportedAndHoldsNobodyUp) {
  std::atomic<bool> released = false;
  const StorageKeeper::Work work = [&](const auto& announce) {
    announce("mounting /home");
    released.wait(false);
  };
  StorageKeeper keeper(1ms);
  EXPECT_TRUE(
      poll_until(1min, [&] { return keeper.advance("1", work)->message == "mounting /home, which does not end"; }));
  EXPECT_TRUE(keeper.advance("1", work)->overdue);
  released = true;
  released.notify_all();
  EXPECT_TRUE(poll_until(1min, [&] { return !keeper.advance("1", work); }));
}

}  // namespace
}  // namespace hostler::agent
