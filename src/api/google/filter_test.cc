#include "api/google/filter.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "proto/model.pb.h"

namespace hostler::api {
namespace {

bool holds(const std::string& filter) {
  static const auto cluster = from_json<model::Cluster>(R"({
    "name": "projects/p/locations/r/clusters/lab", "description": "for [big] jobs", "labels": {"env": "dev", "a.b": ""},
    "createTime": "2026-03-01T10:00:00.500Z", "reconciling": true,
    "computeResources": {"s": {"config": {"newSpotInstances": {"terminationAction": "STOP"}}}},
    "orchestrator": {"slurm": {"nodeSets": [{"id": "a", "staticNodeCount": 9}, {"id": "b", "staticNodeCount": 10}],
                               "partitions": [{"nodeSetIds": ["a", "bb"]}]}}})");
  return parse_filter(filter, *model::Cluster::descriptor())(cluster);
}

TEST(Filter, ComparesByTheFieldsType) {
  for (const char* filter :
       {"labels.env=dev", "labels.env = \"d*\"", "labels:env", "labels.env:*", "labels.\"a.b\":*", "labels.tier != x",
        "name=lab", "name=\"projects/p/*\"", "description:'[big]'", "reconciling=true", "create_time > 2026-03-01",
        "createTime>\"2026-03-01T10:00:00Z\"", "orchestrator.slurm.node_sets.static_node_count >= 10",
        "orchestrator.slurm.partitions.nodeSetIds:bb", "orchestrator:*",
        "computeResources.s.config.newSpotInstances.terminationAction=stop"}) {
    EXPECT_TRUE(holds(filter)) << filter;
    EXPECT_FALSE(holds(std::string("NOT ") + filter)) << filter;
  }
  for (const char* filter : {"labels.env=de", "labels:tier", "labels.tier:*", "name=la", "description=\"for [b]*\"",
                             "orchestrator.slurm.nodeSets.staticNodeCount > 10", "storageResources:*",
                             "orchestrator.slurm.partitions.nodeSetIds:b"}) {
    EXPECT_FALSE(holds(filter)) << filter;
  }
}

TEST(Filter, OrBindsMoreTightlyThanAnd) {
  EXPECT_FALSE(holds("name=no AND name=no OR name=lab"));
  EXPECT_TRUE(holds("(name=no AND name=no) OR name=lab"));
  EXPECT_TRUE(holds(" name=lab  -labels.env=prod NOT(name=no) "));
  EXPECT_FALSE(holds("name=lab labels.env=prod"));
}

TEST(Filter, NamesWhatIsWrong) {
  for (const auto& [filter, message] :
       std::vector<std::pair<std::string, std::string>>{{"lables.env=x", "did you mean \"labels\""},
                                                        {"lab", "must be followed by"},
                                                        {"name=", "a field or a value is missing"},
                                                        {"name=a AND", "a field or a value is missing"},
                                                        {"(name=a", "never closed"},
                                                        {"name=a)", "never opened"},
                                                        {"name=\"a", "quote is never closed"},
                                                        {"reconciling=maybe", "not true or false"},
                                                        {"orchestrator=x", "not a single value"},
                                                        {"name.x=y", "with no fields"},
                                                        {std::string(100, '('), "nested 32 deep"},
                                                        {std::string(3000, 'x'), "longer than 2048"}}) {
    EXPECT_THAT([&] { holds(filter); }, testing::ThrowsMessage<Error>(testing::HasSubstr(message))) << filter;
  }
}

TEST(Filter, AnyTextIsRefusedOrIsTheOppositeOfItsNegation) {
  const auto piece = rc::gen::element<std::string>("name=lab", "labels.env:", "labels", ".", "name", "*", "dev", "=",
                                                   "!=", "<", ":", " AND ", " OR ", "NOT ", "-", "(", ")", "\"", " ");
  EXPECT_TRUE(rc::check([&] {
    const std::string text = "name=lab " + join(*rc::gen::resize(6, rc::gen::container<Strings>(piece)), "");
    try {
      const bool verdict = holds(text);
      RC_ASSERT(holds("NOT (" + text + ")") != verdict);
    } catch (const Error& error) {
      RC_ASSERT(error.kind() == ErrorKind::kInvalid);
    }
  }));
}

}  // namespace
}  // namespace hostler::api
