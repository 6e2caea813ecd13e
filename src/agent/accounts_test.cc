#include "agent/accounts.h"

#include <gmock/gmock.h>

#include "base/json.h"

namespace hostler::agent {
namespace {

TEST(Accounts, OnlyWhatWasOnceOrderedIsRemoved) {
  const TemporaryFolder etc;
  for (const char* file : {"passwd", "group", "shadow"}) write_file(etc.path() / file, "root:x:0:\n");
  apply_accounts(from_json<rpc::Orders>(R"({"accounts": [{"name": "ada", "uid": 1001}, {"name": "bob", "uid": 1002}],
                                            "groups": [{"name": "lab", "gid": 1003, "members": ["ada", "bob"]}]})"),
                 etc.path());
  EXPECT_EQ(read_file(etc.path() / "group"), "root:x:0:\nada:x:1001:\nbob:x:1002:\nlab:x:1003:ada,bob\n");

  apply_accounts(from_json<rpc::Orders>(R"({"accounts": [{"name": "bob", "uid": 1002, "home": "/home/bob"}]})"),
                 etc.path());
  EXPECT_EQ(read_file(etc.path() / "group"), "root:x:0:\nbob:x:1002:\n");
  EXPECT_EQ(read_file(etc.path() / "passwd"), "root:x:0:\nbob:x:1002:1002::/home/bob:/bin/bash\n");
  EXPECT_EQ(read_file(etc.path() / "shadow"), "root:x:0:\nbob:*:::::::\n");
}

}  // namespace
}  // namespace hostler::agent
