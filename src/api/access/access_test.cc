#include <gmock/gmock.h>

#include "api/access/audit.h"
#include "api/access/policy.h"
#include "api/access/tokens.h"
#include "base/error.h"
#include "base/json.h"
#include "director/schema.h"

namespace hostler::api {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Token token(Role role, const std::string& project = "", const std::string& name = "") {
  Token made;
  made.set_role(role);
  made.set_project(project);
  made.set_name(name);
  return made;
}

TEST(Policy, OnlyAnAdminOfAllProjectsReachesTheDirectorsMachineOrCredentials) {
  const TeamSettings team{.allowed_projects = {"open"}, .allowed_service_accounts = {"ok@open"}};
  const auto use = [&](const Token& caller, const std::string& spec, const std::string& project) {
    require_may_use(caller, from_json<model::Cluster>(spec), project, team);
  };
  const auto with_account = [](const std::string& provider, const std::string& email) {
    return R"({"provider": ")" + provider +
           R"(", "orchestrator": {"slurm": {"nodeSets": [{"serviceAccount": {"email": ")" + email + R"("}}]}}})";
  };
  for (const auto& [spec, project, cause] : std::vector<std::tuple<std::string, std::string, std::string>>{
           {R"({"local": {"internet": true}})", "open", "local.internet"},
           {R"({"local": {"image": "/srv/root"}})", "open", "local.image"},
           {R"({"local": {"mounts": [{}]}})", "open", "local.mounts"},
           {R"({"provider": "Hosts"})", "open", "SSH"},
           {R"({"provider": "gce"})", "closed", "--allow-project"},
           {R"({"provider": "gce", "serviceAccounts": {"a": {}}})", "open", "grants roles"},
           {R"({"provider": "gce", "images": {"i": {"serviceAccountEmail": "root@open"}}})", "open", "root@open"},
           {R"({"provider": "gce", "services": ["file.googleapis.com"]})", "open", "enables APIs"},
           {R"({"provider": "gce", "storageResources": {"b": {"config": {"existingBucket": {"bucket": "x"}}}}})",
            "open", "existing bucket"},
           {R"({"provider": "gce", "controller": {"instanceOptions": {"networkInterfaces":
                [{"subnetwork": "projects/closed/regions/r/subnetworks/s"}]}}})",
            "open", "the network's project"},
           {with_account("gce", "root@open"), "open", "--allow-service-account"}}) {
    EXPECT_THAT([&] { use(token(EDITOR), spec, project); }, ThrowsMessage<Error>(HasSubstr(cause)));
    EXPECT_THROW(use(token(ADMIN, project), spec, project), Error);
    EXPECT_NO_THROW(use(token(ADMIN), spec, project));
  }
  EXPECT_NO_THROW(use(token(EDITOR), with_account("gce", "ok@open"), "open"));
  EXPECT_NO_THROW(use(token(EDITOR), with_account("local", "root@open"), "closed"));
}

TEST(Policy, AProjectsTokenAttachesOnlyItsOwnStorage) {
  const auto with_storage = [](const std::string& name) {
    return from_json<model::Cluster>(R"({"storageResources": {"s": {"config": {"existingLustre": {"lustre": ")" + name +
                                     R"("}}}}})");
  };
  const model::Cluster foreign = with_storage("projects/pq/locations/z/instances/i");
  EXPECT_THROW(require_may_attach(token(EDITOR, "p"), nullptr, foreign), Error);
  EXPECT_NO_THROW(require_may_attach(token(EDITOR, "p"), &foreign, foreign));
  EXPECT_NO_THROW(require_may_attach(token(EDITOR, "pq"), nullptr, foreign));
  EXPECT_NO_THROW(require_may_attach(token(EDITOR), nullptr, foreign));
}

class Access : public testing::Test {
 public:
  TemporaryFolder folder;
  Database database{folder.path() / "director.db", director::migrations()};
};

TEST_F(Access, ATokenOutlivesTheDirectorWithoutItsSecret) {
  const Token made = Tokens(database).create(token(VIEWER, "p", "ci"));
  Tokens tokens(database);
  EXPECT_EQ(tokens.find(made.secret()).value_or(Token()).id(), made.id());
  EXPECT_FALSE(tokens.find(""));
  EXPECT_THAT(join(database.query("SELECT * FROM tokens").at(0), " "),
              testing::Not(HasSubstr(made.secret().substr(8))));
  EXPECT_THROW(tokens.create(token(VIEWER, "", "ci")), Error);
  EXPECT_THROW(tokens.create(token(ROLE_UNSPECIFIED)), Error);
  EXPECT_THROW(tokens.revoke("ci", "q"), Error);
  tokens.revoke("ci", "p");
  EXPECT_FALSE(tokens.find(made.secret()));
  EXPECT_FALSE(Tokens(database).find(made.secret()));
}

TEST_F(Access, AFloodOfRefusalsIsRationedAndCostsNoChange) {
  database.query("PRAGMA synchronous = OFF");
  Audit audit(database);
  AuditEntry entry;
  entry.set_status(401);
  for (int i = 0; i < 700; ++i) audit.record(entry);
  entry.set_status(200);
  entry.set_project("p");
  audit.record(entry);
  EXPECT_EQ(audit.newest(1000, "").entries_size(), 601);
  EXPECT_EQ(audit.newest(1, "").entries(0).status(), 200);
  EXPECT_EQ(audit.newest(1000, "p").entries_size(), 1);
}

}  // namespace
}  // namespace hostler::api
