#include "steward/logins.h"

#include <gmock/gmock.h>

#include "base/crypto.h"
#include "base/error.h"
#include "base/json.h"
#include "base/process.h"
#include "net/ssh.h"

namespace hostler::steward {
namespace {

resolved::Cluster with_users(const std::string& users) {
  return from_json<resolved::Cluster>(R"({"owner": {"login": "admin"}, "users": [{"name": "admin"}, )" + users + "]}");
}

TEST(LoginIds, NoneIsGivenTwice) {
  const TemporaryFolder folder;
  State state(folder.path() / "state.db");
  EXPECT_EQ(
      allocate_login_ids(state, with_users(R"({"name": "ada", "groups": ["lab"]}, {"name": "bob", "uid": 1001})")),
      (LoginIds{{"admin", 1000}, {"bob", 1001}, {"ada", 1002}, {"lab", 1003}}));
  EXPECT_THROW(allocate_login_ids(state, with_users(R"({"name": "a", "uid": 1004}, {"name": "eve", "uid": 1002})")),
               Error);
  EXPECT_THROW(allocate_login_ids(state, with_users(R"({"name": "ada", "uid": 5000})")), Error);
  EXPECT_EQ(allocate_login_ids(state, with_users(R"({"name": "eve"})")).at("eve"), 1004);
}

TEST(UserKeys, OpenSshReadsThem) {
  const TemporaryFolder folder;
  const SshKey key = ssh_key_from_seed(derive_secret("secret", "ada"));
  write_file(folder.path() / "key", key.private_key, {.mode = 0600});
  EXPECT_EQ(trim(run_checked({.argv = {"ssh-keygen", "-y", "-f", folder.path() / "key"}})), key.public_key);
  EXPECT_NE(ssh_key_from_seed(derive_secret("secret", "bob")).public_key, key.public_key);
}

}  // namespace
}  // namespace hostler::steward
