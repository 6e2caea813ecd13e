#include <gmock/gmock.h>

#include "base/json.h"
#include "spec/accounting_changes.h"
#include "spec/limits.h"
#include "spec/resolve.h"
#include "spec/validate.h"

namespace hostler {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Lists are appended to. Single quotes stand for double ones.
model::Cluster spec_with(const std::string& fields, bool accounting = true) {
  auto spec = from_json<model::Cluster>(R"({"name": "lab",
    "computeResources": {"c": {"config": {"newOnDemandInstances": {"machineType": "a2-highgpu-1g"}}}},
    "orchestrator": {"slurm": {"nodeSets": [{"id": "gpu", "computeId": "c"}], "defaultPartition": "Main",
                               "partitions": [{"id": "Main", "nodeSetIds": ["gpu"]}]}}})");
  if (accounting) {
    spec.MergeFrom(from_json<model::Cluster>(R"({"accounting": {
      "accounts": [{"name": "optics", "parent": "Physics"}, {"name": "Physics", "qos": ["low", "high"], "defaultQos": "high"}],
      "qos": [{"name": "low"}, {"name": "high", "preempt": ["low"]}]}})"));
  }
  spec.MergeFrom(from_json<model::Cluster>("{" + replace_all(fields, "'", "\"") + "}"));
  return spec;
}

Resolution resolved_with(const std::string& fields) {
  EXPECT_THAT(validate(spec_with(fields)), IsEmpty());
  ResolveOptions options;
  options.owner.set_login("admin");
  return resolve(spec_with(fields), options);
}

std::string user(const std::string& fields) { return "'users': [{'name': 'ada', " + fields + "}]"; }
std::string account(const std::string& fields) { return "'accounting': {'accounts': [{" + fields + "}]}"; }
std::string qos(const std::string& fields) { return "'accounting': {'qos': [{" + fields + "}]}"; }
std::string partition(const std::string& fields) {
  return "'orchestrator': {'slurm': {'partitions': [{'id': 'p', 'nodeSetIds': ['gpu'], " + fields + "}]}}";
}

TEST(CheckAccounting, NamesEachFault) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {user("'accounts': ['physcs']"), "users[0].accounts[0]", "did you mean \"physics\"?"},
      {user("'accounts': ['optics', 'Optics']"), "users[0].accounts[1]", "twice"},
      {user("'accounts': ['optics'], 'defaultAccount': 'physics'"), "users[0].defaultAccount", "not one of"},
      {user("'qos': ['hihg']"), "users[0].qos[0]", "did you mean \"high\"?"},
      {user("'qos': ['low'], 'defaultQos': 'high'"), "users[0].defaultQos", "may not use the QOS \"high\""},
      {user("'accounts': ['optics'], 'defaultQos': 'normal'"), "users[0].defaultQos", "only \"high, low\""},
      {user("'partitions': ['main']"), "users[0].partitions[0]", "did you mean \"Main\"?"},
      {user("'uid': 999"), "users[0].uid", "from 1001 to 65533"},
      {user("'groups': ['a:b']"), "users[0].groups[0]", "must be a letter"},
      {user("'groups': ['munge']"), "users[0].groups[0]", "system account"},
      {user("'groups': ['sudo']"), "users[0].groups[0]", "sudo: true"},
      {user("'sshKeys': ['secret']"), "users[0].sshKeys[0]", "OpenSSH public key"},
      {user("'maxWall': 'long'"), "users[0].maxWall", "not a time"},
      {"'users': [{'name': 'a\\nb'}]", "users[0].name", "must be a letter"},
      {"'users': [{'name': 'root'}]", "users[0].name", "system account"},
      {"'users': [{'name': 'ada'}, {'name': 'Ada'}]", "users[1].name", "also called"},
      {"'users': [{'name': 'a', 'uid': 2000}, {'name': 'b', 'uid': 2000}]", "users[1].uid", "also has"},
      {account("'name': 'a\\u0027b'"), "accounting.accounts[2].name", "letters, digits"},
      {account("'name': 'root'"), "accounting.accounts[2].name", "reserves"},
      {account("'name': 'physics'"), "accounting.accounts[2].name", "also called"},
      {account("'name': 'a', 'parent': 'a'"), "accounting.accounts[2].parent", "cycle"},
      {account("'name': 'a', 'defaultQos': 'low'"), "accounting.accounts[2].defaultQos", "may not use"},
      {account("'name': 'a', 'budget': {'amount': 1}"), "accounting.accounts[2].budget.period", "required"},
      {account("'name': 'a', 'budget': {'amount': 'NaN', 'period': 'DAY'}"), "accounting.accounts[2].budget.amount",
       "number"},
      {qos("'name': 'q', 'preempt': ['q']"), "accounting.qos[2].preempt", "cycle"},
      {qos("'name': 'q', 'grpTres': 'gres/gpu:h100=1'"), "accounting.qos[2].grpTres", "\"gres/gpu:a100\""},
      {partition("'allowAccounts': ['none']"), "orchestrator.slurm.partitions[1].allowAccounts[0]", "no account"},
      {partition("'qos': 'none'"), "orchestrator.slurm.partitions[1].qos", "no QOS"},
  };
  for (const auto& [fields, path, message] : cases) {
    const Faults faults = validate(spec_with(fields));
    ASSERT_EQ(faults.size(), 1) << fields;
    EXPECT_EQ(faults[0].path, path);
    EXPECT_THAT(faults[0].message, HasSubstr(message));
  }
}

TEST(CheckAccounting, LimitsNeedEnforcement) {
  EXPECT_THAT(validate(spec_with(user("'sudo': true"), false)), IsEmpty());
  const Faults faults = validate(spec_with(user("'maxJobs': '1'"), false));
  ASSERT_EQ(faults.size(), 1);
  EXPECT_THAT(faults[0].message, HasSubstr("accounting: {}"));
}

TEST(ResolveAccounting, AUserAlwaysHasADefaultQos) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"'sudo': true", "normal", "normal"},
      {"'accounts': ['optics']", "high,low", "high"},
      {"'accounts': ['optics'], 'defaultQos': 'low'", "high,low", "low"},
      {"'accounts': ['optics'], 'qos': ['normal', 'high']", "high,normal", "high"},
      {"'accounts': ['optics'], 'qos': ['normal', 'low']", "low,normal", "normal"},
  };
  for (const auto& [fields, allowed, usual] : cases) {
    EXPECT_EQ(limits_from(resolved_with(user(fields)).cluster.users(1).memberships(0).limits()),
              (Limits{{"qos", allowed}, {"defaultQos", usual}}))
        << fields;
  }
}

TEST(ResolveAccounting, TheOwnerIsAnAdministratorWhetherListedOrNot) {
  for (const char* fields : {"", "'users': [{'name': 'admin', 'groups': ['lab']}]"}) {
    const resolved::Cluster cluster = resolved_with(fields).cluster;
    ASSERT_EQ(cluster.users_size(), 1);
    EXPECT_TRUE(cluster.users(0).sudo());
    EXPECT_EQ(cluster.users(0).admin_level(), model::ADMINISTRATOR);
    EXPECT_EQ(limits_from(cluster.users(0).memberships(0).limits()).at("qos"), "high,low,normal");
  }
}

TEST(ResolveAccounting, ParentsComeFirstAndPartitionsAdmitSubAccounts) {
  const resolved::Cluster cluster = resolved_with(partition("'allowAccounts': ['Physics']")).cluster;
  EXPECT_EQ(cluster.accounting().accounts(0).name(), "physics");
  EXPECT_THAT(cluster.partitions(1).allow_accounts(), ElementsAre("physics", "optics"));
}

TEST(ResolveAccounting, NotesWhatEscapesABudget) {
  const Strings notes =
      resolved_with(user("'sudo': true") + "," + account("'name': 'a', 'budget': {'amount': 1, 'period': 'DAY'}"))
          .notes;
  EXPECT_THAT(notes, Contains(HasSubstr("limits and budget: ada")));
  EXPECT_THAT(notes, Contains(HasSubstr("use no budget: gpu")));
}

TEST(AccountingChanges, ListsWhatDiffers) {
  const auto before = resolved_with(user("'sudo': true") + "," + qos("'name': 'q', 'maxWall': '60'")).cluster;
  const auto after = resolved_with("'users': [{'name': 'bob'}]," + qos("'name': 'q', 'grpJobs': '2'")).cluster;
  Strings lines;
  for (const auto& [action, kind, name, detail] : accounting_changes(before, after)) {
    lines.push_back(join(Strings{std::string(1, "+~-"[static_cast<int>(action)]), kind, name, detail}, " "));
  }
  EXPECT_THAT(lines, ElementsAre("~ qos q grpJobs unset -> 2; maxWall 01:00:00 -> unset",
                                 "- user ada files and job history stay",
                                 "+ user bob accounts root; defaultQos normal; qos normal"));
  EXPECT_THAT(accounting_changes(after, after), IsEmpty());
}

}  // namespace
}  // namespace hostler
