#include <gmock/gmock.h>
#include <google/protobuf/util/time_util.h>
#include <rapidcheck.h>

#include "api/monitoring/event_feed.h"
#include "api/monitoring/exposition.h"
#include "api/monitoring/webhook_message.h"
#include "base/error.h"
#include "base/json.h"
#include "director/schema.h"

namespace hostler::api {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

TEST(Exposition, GroupsClustersByFamilyEscapesLabelsAndLeavesOutTheUnknown) {
  const auto metrics = from_json<rpc::Metrics>(R"({"series": [
      {"name": "hostler_node_boot_seconds_sum", "labels": {"node_set": "a\"b\\c\nd"}, "value": 1.5},
      {"name": "hostler_from_the_future", "value": 1}]})");
  EXPECT_EQ(exposition({{{"p", "r", "one"}, metrics}, {{"p", "r", "two"}, metrics}}),
            R"(# HELP hostler_node_boot_seconds From the start of a machine until it is in service.
# TYPE hostler_node_boot_seconds histogram
hostler_node_boot_seconds_sum{cluster="one",location="r",node_set="a\"b\\c\nd",project="p"} 1.5
hostler_node_boot_seconds_sum{cluster="two",location="r",node_set="a\"b\\c\nd",project="p"} 1.5
)");
}

TEST(WebhookUrl, IsMadeRegularOrRefusedWithoutBeingRepeated) {
  EXPECT_EQ(normal_webhook_url(" HTTPS://chat.example?key=a#top\r\n"), "https://chat.example/?key=a");
  EXPECT_EQ(receiver_of(normal_webhook_url("http://[::1]:81/s3cret")), "http://[::1]:81");
  for (const char* url : {"s3cret.example", "ftp://h/s3cret", "https://", "https:///s3cret", "http://u:s3cret@h/",
                          "http://h:0/s3cret", "http://h:s3cret/", "http://h/s3cret\r\nX: y"}) {
    EXPECT_THAT([&] { normal_webhook_url(url); }, ThrowsMessage<Error>(Not(HasSubstr("s3cret")))) << url;
  }
  EXPECT_TRUE(rc::check([] {
    const auto rest = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("aaa111.:/?#@[] ")));
    try {
      const std::string url = normal_webhook_url("http://" + rest);
      RC_ASSERT(normal_webhook_url(url) == url);
      RC_ASSERT(url.starts_with(receiver_of(url) + "/"));
    } catch (const Error& error) {
      RC_ASSERT(error.kind() == ErrorKind::kInvalid);
    }
  }));
}

TEST(WebhookText, CallsNoChannelAndHidesNoLinkWhileTheMessageStaysWhole) {
  rpc::Event event;
  event.set_message("<!channel> @everyone\n[here](http://h)" + std::string(3000, 'x'));
  const WebhookMessage message = webhook_message({"p", "r", "lab"}, "id", event);
  for (const char* markup : {"<!", "@e", "](", "\n"}) EXPECT_THAT(message.text(), Not(HasSubstr(markup)));
  EXPECT_LT(message.text().size(), 2000);
  EXPECT_EQ(message.message(), event.message());
}

class Feed : public testing::Test {
 public:
  Feed() {
    webhook.set_name("chat");
    webhook.mutable_create_time()->set_seconds(10);
    database.query("INSERT INTO webhooks VALUES ('chat', '{}')");
  }

  void operate(const std::string& name, const std::string& verb, int64_t time) {
    stored::Cluster cluster;
    cluster.mutable_resolved()->set_name(name);
    cluster.mutable_resolved()->set_uid(name);
    Operation operation;
    operation.set_id(name + verb);
    operation.set_verb(verb);
    operation.set_cluster(name);
    operation.set_cluster_uid(name);
    operation.mutable_create_time()->set_seconds(time);
    store.begin(cluster, operation);
    operation.set_done(true);
    operation.mutable_end_time()->set_seconds(time + 5);
    store.finish(operation);
  }

  void happen(int64_t time, const std::string& message, bool warning = false) {
    rpc::Event& event = events.emplace_back();
    event.mutable_time()->set_seconds(time);
    event.set_subject("node");
    event.set_message(message);
    event.set_warning(warning);
  }

  // What a director that has just started sends, to a receiver that takes so many messages.
  Strings sent(size_t most = SIZE_MAX) {
    EventFeed feed(webhook, database, store, [&](const director::Record&, const google::protobuf::Timestamp& after) {
      if (steward_is_away) throw Error(ErrorKind::kTransient, "away");
      rpc::EventList list;
      for (const rpc::Event& event : events) {
        if (event.time() > after) *list.add_events() = event;
      }
      return list;
    });
    feed.look_for_clusters();
    Strings texts;
    try {
      feed.drain([&](const WebhookMessage& message) {
        if (texts.size() == most) throw Error(ErrorKind::kFailed, "busy");
        texts.push_back(message.text());
      });
    } catch (const Error& error) {
      texts.emplace_back(error.what());
    }
    return texts;
  }

  TemporaryFolder folder;
  Database database{folder.path() / "director.db", director::migrations()};
  director::Store store{database};
  Webhook webhook;
  std::vector<rpc::Event> events;
  bool steward_is_away = false;
};

TEST_F(Feed, SendsEachLaterEventOnceAndInOrderAcrossFailuresAndRestarts) {
  happen(5, "before the webhook");
  operate("lab", "create", 20);
  happen(22, "in service");
  happen(30, "lost", true);
  EXPECT_THAT(sent(2), ElementsAre("[lab] director: create began", "[lab] node: in service", "busy"));
  EXPECT_THAT(sent(), ElementsAre("[lab] director: create done", "Warning: [lab] node: lost"));
  EXPECT_THAT(sent(), ElementsAre());
}

TEST_F(Feed, LosesNothingOfAStewardThatWasAwayAndTellsOfADelete) {
  happen(22, "in service");
  operate("lab", "create", 20);
  steward_is_away = true;
  EXPECT_EQ(sent().size(), 2);
  steward_is_away = false;
  EXPECT_THAT(sent(), ElementsAre("[lab] node: in service"));
  operate("lab", "delete", 40);
  EXPECT_THAT(sent(), ElementsAre("[lab] director: delete began", "[lab] director: delete done"));
  EXPECT_TRUE(database.query("SELECT 1 FROM webhook_cursors").empty());
}

TEST_F(Feed, KeepsToItsClusterAndToWarnings) {
  webhook.set_cluster("lab");
  webhook.set_warnings_only(true);
  operate("lab", "create", 20);
  operate("other", "create", 20);
  happen(30, "lost", true);
  EXPECT_THAT(sent(), ElementsAre("Warning: [lab] node: lost"));
}

}  // namespace
}  // namespace hostler::api
