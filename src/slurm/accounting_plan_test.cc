#include "slurm/accounting_plan.h"

#include <gmock/gmock.h>

#include "base/json.h"

namespace hostler::slurm {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Subject qos(const std::string& name) { return {Holder::kQos, name}; }
Subject account(const std::string& name) { return {Holder::kAccount, name}; }
Subject user(const std::string& name) { return {Holder::kUser, name}; }
Subject member(const std::string& name, const std::string& of) { return {Holder::kAssociation, name, of}; }

// ada and bob in optics, under physics.
Books campus() {
  Books books{{qos("low"), {{{"grpTres", "cpu=2,mem=1G"}}}},
              {account("physics"), {{{"parent", "root"}}}},
              {account("optics"), {{{"parent", "physics"}}}}};
  for (const auto& [name, id] : {std::pair{"ada", "7"}, {"bob", "8"}}) {
    books[user(name)] = {{{"defaultAccount", "optics"}, {"adminLevel", "none"}}};
    books[member(name, "optics")] = {{{"qos", "low"}, {"defaultQos", "low"}}, id};
  }
  return books;
}

Subjects all_of(const Books& books) {
  Subjects subjects;
  for (const auto& [subject, entry] : books) subjects.insert(subject);
  return subjects;
}

TEST(AccountingPlan, CreatesParentsFirstAndLikeUsersTogether) {
  EXPECT_THAT(qos_creations(campus(), {}), ElementsAre("add qos name=low"));
  EXPECT_THAT(
      changes(campus(), {}),
      ElementsAre("modify qos where name=low set GrpTRES=cpu=2,mem=1G", "add account name=physics Parent=root",
                  "add account name=optics Parent=physics",
                  "add user name=bob,ada account=optics DefaultAccount=optics AdminLevel=none QOS=low DefaultQOS=low"));
}

TEST(AccountingPlan, WritesNothingWhereNothingDiffers) {
  EXPECT_THAT(qos_creations(campus(), campus()), IsEmpty());
  EXPECT_THAT(changes(campus(), campus()), IsEmpty());
  EXPECT_THAT(differences(campus(), campus()), IsEmpty());
  EXPECT_THAT(retired(campus(), campus(), all_of(campus())), IsEmpty());
}

TEST(AccountingPlan, UndoesEachDifference) {
  const std::vector<std::tuple<Subject, std::string, std::string, std::string>> cases{
      {qos("low"), "maxWall", "01:00:00", "modify qos where name=low set MaxWall=-1"},
      {qos("low"), "grpTres", "cpu=9,node=1", "modify qos where name=low set GrpTRES=cpu=2,mem=1G,node=-1"},
      {qos("low"), "preempt", "normal", "modify qos where name=low set Preempt="},
      {account("optics"), "parent", "root", "modify account where name=optics set Parent=physics"},
      {account("optics"), "fairshare", "5", "modify account where name=optics set Fairshare=1"},
      {user("bob"), "adminLevel", "operator", "modify user where name=bob set AdminLevel=none"},
      {member("bob", "optics"), "qos", "low,normal", "modify user where ids=8 set QOS=low DefaultQOS=low"},
  };
  for (const auto& [subject, key, value, command] : cases) {
    Books observed = campus();
    observed.at(subject).limits[key] = value;
    EXPECT_THAT(changes(campus(), observed), ElementsAre(command));
    EXPECT_THAT(differences(campus(), observed), ElementsAre(testing::HasSubstr(key + " " + value + " -> ")));
  }
}

TEST(AccountingPlan, KeepsLinesShort) {
  Books wanted;
  for (int i = 0; i < 1000; ++i) wanted[account("account-" + std::to_string(i))] = {{{"parent", "root"}}};
  size_t names = 0;
  for (const std::string& command : changes(wanted, {})) {
    EXPECT_LT(command.size(), 4096);
    names += split(command, ',').size();
  }
  EXPECT_EQ(names, 1000);
}

TEST(AccountingPlan, MovesTheDefaultOnlyWhereAnAssociationStays) {
  Books books = campus();
  books[{Holder::kAssociation, "ada", "optics", "gpu"}] = {{}, "9"};
  books[member("ada", "physics")] = {{}, "10"};
  EXPECT_EQ(default_handover("lab", {member("ada", "optics"), member("bob", "optics")}, books),
            "UPDATE `lab_assoc_table` SET is_def = id_assoc IN (9) WHERE id_assoc IN (9,7);");
  EXPECT_EQ(default_handover("lab", {member("ada", "physics"), member("bob", "optics")}, books), "");
}

TEST(AccountingPlan, RemovesFromTheLeavesUp) {
  const Subjects going = retired({}, campus(), all_of(campus()));
  EXPECT_THAT(removals(going, campus(), false),
              ElementsAre("delete user where name=ada,bob", "delete account where name=optics",
                          "delete account where name=physics"));
  EXPECT_EQ(removals(going, campus(), true).size(), 4);
  EXPECT_THAT(fences(going, campus()), ElementsAre("modify user where ids=7,8 set GrpSubmitJobs=0"));
  EXPECT_THAT(removals({qos("low")}, campus(), false), ElementsAre("delete qos where name=low"));
}

TEST(AccountingPlan, LeavesWhatWasNeverDeclaredAndWhatThatNeeds) {
  Books observed = campus();
  observed[qos("normal")] = observed[account("root")] = observed[member("root", "root")] = {};
  Subjects declared = all_of(campus());
  declared.erase(user("bob"));
  declared.erase(member("bob", "optics"));
  const Subjects going = retired({}, observed, declared);
  EXPECT_THAT(going, ElementsAre(user("ada"), member("ada", "optics")));
  EXPECT_THAT(undeclared({}, observed, going),
              ElementsAre(qos("low"), account("optics"), account("physics"), member("bob", "optics")));
}

TEST(AccountingPlan, ClosesAnAccountWithALimitThatNoQosReplaces) {
  auto cluster = from_json<resolved::Cluster>(R"({"accounting": {"accounts": [{"name": "a", "parent": "root"}]}})");
  EXPECT_EQ(wanted_books(cluster, {"a"}).at(account("a")).limits, (Limits{{"parent", "root"}, {"grpJobs", "0"}}));
  *cluster.mutable_accounting()->add_qos() =
      from_json<resolved::Qos>(R"({"name": "q", "limits": [{"key": "grpJobs", "value": "5"}]})");
  EXPECT_EQ(wanted_books(cluster, {"a"}).at(account("a")).limits.at("grpTres"), "billing=0");
}

TEST(ParseBooks, ReadsThreeTablesWithOrWithoutReadline) {
  const Books books = parse_books(
      "sacctmgr: show qos format=Name,Priority\n"
      "low|0|||suspend|00:00:00|1.000000|||mem=1.50G,cpu=2|||||||12:00:00|||||||\n"
      "sacctmgr: Ada|optics|Administrator\n"
      "5||optics||normal||parent||||||||||||||physics\n"
      "7|Ada|optics|GPU|low|low|1||||||||3||||||\n");
  ASSERT_EQ(books.size(), 4);
  EXPECT_EQ(books.at(qos("low")).limits,
            (Limits{{"preemptMode", "suspend"}, {"grpTres", "cpu=2,mem=1536M"}, {"maxWall", "12:00:00"}}));
  EXPECT_EQ(books.at(user("Ada")).limits, (Limits{{"defaultAccount", "optics"}, {"adminLevel", "administrator"}}));
  EXPECT_EQ(books.at(account("optics")).limits, (Limits{{"fairshare", "parent"}, {"parent", "physics"}}));
  const Entry& association = books.at({Holder::kAssociation, "Ada", "optics", "gpu"});
  EXPECT_EQ(association.id, "7");
  EXPECT_EQ(association.limits, (Limits{{"qos", "low"}, {"defaultQos", "low"}, {"maxJobs", "3"}}));
}

}  // namespace
}  // namespace hostler::slurm
