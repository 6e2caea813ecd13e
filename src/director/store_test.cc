#include "director/store.h"

#include <gmock/gmock.h>

#include <thread>

#include "base/error.h"
#include "base/json.h"
#include "director/effects.h"
#include "director/lookup.h"
#include "director/schema.h"
#include "spec/sample_cluster.h"

namespace hostler::director {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Schema, OpensVersion1Whole) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "director.db";
  SQLite::Database old(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  old.exec(read_file("src/director/samples/version-1.sql"));
  const auto was =
      from_json<stored::Cluster>(old.execAndGet("SELECT record FROM clusters WHERE name = 'placed'").getString());

  Database database(file, migrations());
  Store store(database);
  ASSERT_EQ(store.find({}).size(), 2);
  const RecordPtr plain = require_cluster(store, {.name = "plain"});
  const RecordPtr placed = require_cluster(store, {.name = "placed"});
  EXPECT_EQ(plain->ref().full_name(), "projects/local/locations/us-central1/clusters/plain");
  EXPECT_EQ(placed->ref().full_name(), "projects/physics/locations/europe-west4/clusters/placed");
  EXPECT_EQ(placed->cluster.location(), location_of(placed->cluster.spec()));
  EXPECT_TRUE(placed->cluster.skip_scripts());
  EXPECT_FALSE(plain->cluster.skip_scripts());
  EXPECT_TRUE(same_message(placed->cluster.spec(), was.spec()));
  EXPECT_TRUE(same_message(placed->cluster.resolved(), was.resolved()));
  EXPECT_FALSE(placed->busy);
  EXPECT_EQ(placed->last.cluster_uid(), placed->uid());
  EXPECT_EQ(store.operations_in("physics").size(), 1);
  EXPECT_EQ(store.operations_in("local").size(), 3);
}

TEST(Schema, OpensVersion2Whole) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "director.db";
  Strings released = migrations();
  released.resize(2);
  SQLite::Database(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec(read_file("src/director/samples/version-2.sql"));
  const auto content = [](Database&& database) {
    return std::vector{database.query("SELECT * FROM clusters"), database.query("SELECT * FROM operations"),
                       database.query("SELECT * FROM tokens"), database.query("SELECT * FROM audit")};
  };
  const auto was = content(Database(file, released));

  EXPECT_EQ(content(Database(file, migrations())), was);
  Database database(file, migrations());
  Store store(database);
  const RecordPtr old = require_cluster(store, {.name = "old"});
  EXPECT_EQ(old->cluster.resolved().node_sets(0).dynamic_count(), 1);
  EXPECT_EQ(old->last.verb(), "create");
  EXPECT_TRUE(database.query("SELECT * FROM webhooks, webhook_cursors").empty());
  EXPECT_THAT([&] { Database(file, released); }, ThrowsMessage<Error>(HasSubstr("knows only up to 2")));
}

class Stored : public testing::Test {
 public:
  api::Operation add(const ClusterRef& ref, const std::string& spec = "{}") {
    stored::Cluster cluster;
    *cluster.mutable_spec() = from_json<model::Cluster>(spec);
    cluster.set_project(ref.project);
    cluster.set_location(ref.location);
    cluster.mutable_resolved()->set_name(ref.name);
    cluster.mutable_resolved()->set_uid(ref.full_name());
    api::Operation operation;
    operation.set_id("make " + ref.full_name());
    operation.set_cluster_uid(ref.full_name());
    store.begin(cluster, operation);
    return operation;
  }

  // "new" or "old", and the full name.
  std::string destination(const std::string& request) const {
    const auto [ref, existing] = find_destination(store, from_json<api::DeployRequest>(request));
    return (existing ? "old " : "new ") + ref.full_name();
  }

  TemporaryFolder folder;
  Database database{folder.path() / "director.db", migrations()};
  Store store{database};
};

TEST_F(Stored, AClusterIsBusyUntilItsOperationEndsAndGoesWithADelete) {
  api::Operation operation = add({"p", "r1", "lab"});
  EXPECT_TRUE(store.find({}).at(0)->busy);
  operation.set_done(true);
  store.finish(operation);
  EXPECT_FALSE(store.find({}).at(0)->busy);
  operation.set_verb("delete");
  store.finish(operation);
  EXPECT_TRUE(store.find({}).empty());
  EXPECT_TRUE(store.operation(operation.id()));
}

TEST_F(Stored, AClusterIsGoneForWhoeverHasSeenItsDeleteEnd) {
  for (int round = 0; round < 100; ++round) {
    api::Operation operation = add({"p", "r1", "lab" + std::to_string(round)});
    operation.set_verb("delete");
    operation.set_done(true);
    const std::jthread finisher([&] { store.finish(operation); });
    while (!store.operation(operation.id()).value_or(operation).done()) std::this_thread::yield();
    ASSERT_TRUE(store.find({}).empty());
  }
}

TEST_F(Stored, ANameNeedsItsScopeOnlyWhereItIsNotUnique) {
  add({"p", "r1", "lab"});
  add({"q", "r1", "lab"});
  add({"q", "r2", "other"}, R"({"deployment": {"name": "other-long-name"}})");
  EXPECT_EQ(require_cluster(store, {"q", "", "lab"})->cluster.project(), "q");
  EXPECT_EQ(require_cluster(store, {.name = "other-long-name"})->ref().name, "other");
  EXPECT_THAT([&] { require_cluster(store, {.name = "lab"}); },
              ThrowsMessage<Error>(HasSubstr("each of projects/p/locations/r1, projects/q/locations/r1")));
  // No hint tells of another project's clusters.
  EXPECT_THAT([&] { require_cluster(store, {"p", "", "othe"}); },
              testing::Throws<Error>(testing::Property(&Error::hint, testing::Not(HasSubstr("other")))));
}

TEST_F(Stored, AFileFindsItsClusterOrMakesOneWhereItsZoneIs) {
  EXPECT_EQ(destination(R"({"cluster": {"name": "a", "zone": "asia-east1-b"}})"),
            "new projects/local/locations/asia-east1/clusters/a");
  add({"local", "us-central1", "a"});
  add({"p", "us-east1", "b"}, R"({"project": "p", "deployment": {"name": "b-one"}})");
  EXPECT_EQ(destination(R"({"cluster": {"name": "a", "project": "p", "zone": "asia-east1-b"}})"),
            "old projects/p/locations/us-central1/clusters/a");
  EXPECT_EQ(destination(R"({"cluster": {"name": "a"}, "project": "p"})"),
            "new projects/p/locations/us-central1/clusters/a");
  EXPECT_EQ(destination(R"({"cluster": {"name": "b"}})"), "old projects/p/locations/us-east1/clusters/b");
  EXPECT_EQ(destination(R"({"cluster": {"name": "b", "project": "q"}})"),
            "new projects/q/locations/us-central1/clusters/b");
  for (const auto& [request, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"cluster": {"name": "a"}, "intent": "CREATE"})", "already"},
           {R"({"cluster": {"name": "c"}, "intent": "UPDATE"})", "there is no cluster"},
           {R"({"cluster": {"name": "c"}, "location": "us-east1-b"})", "not a region, such as us-east1"},
           {R"({"cluster": {"name": "c", "project": "p"}, "project": "q"})", "the request is for"},
           {R"({"cluster": {"name": "b", "deployment": {"name": "b-two"}}})", "both shorten to"}}) {
    EXPECT_THAT([&] { destination(request); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

Strings effects(const std::string& before, const std::string& after) {
  const auto cluster = [](const std::string& node_sets) {
    stored::Cluster made;
    if (!node_sets.empty()) *made.mutable_resolved() = sample_cluster("\"nodeSets\": " + node_sets);
    return made;
  };
  api::Operation operation;
  add_effects(cluster(before), cluster(after), operation);
  Strings lines;
  for (const api::Effect& effect : operation.effects())
    lines.push_back(effect.kind() + ":" + join(effect.names(), ","));
  return lines;
}

TEST(Effects, NameWhatIsMadeChangedAndDeleted) {
  const std::string two = R"([{"id": "a", "computeId": "small"}, {"id": "b", "computeId": "small"}])";
  const std::string other = R"([{"id": "a", "computeId": "gpu"}, {"id": "c", "computeId": "small"}])";
  EXPECT_THAT(effects("", two),
              ElementsAre("createOrchestrator:", "createNodeset:a,b", "createPartition:main", "createLoginNode:"));
  EXPECT_THAT(effects(two, other),
              ElementsAre("createNodeset:c", "deleteNodeset:b", "updateNodeset:a", "updatePartition:main"));
  EXPECT_THAT(effects(two, two), ElementsAre());
  EXPECT_THAT(effects(two, ""),
              ElementsAre("deleteOrchestrator:", "deleteNodeset:a,b", "deletePartition:main", "deleteLoginNode:"));
}

}  // namespace
}  // namespace hostler::director
