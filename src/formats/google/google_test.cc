#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/google/patch.h"
#include "formats/google/request.h"

namespace hostler {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;
using testing::ThrowsMessage;

model::Cluster read(const std::string& text) { return read_google_body(text, "body").spec; }
Json written(const model::Cluster& spec, ApiVersion version) { return Json::parse(write_google_body(spec, version)); }
std::string slurm_body(const std::string& fields) { return R"({"orchestrator": {"slurm": {)" + fields + "}}}"; }

model::Cluster rich_cluster() {
  return read(R"({"name": "lab", "labels": {"a": "1", "b": "2"}, "users": [{"name": "ada"}], "accounting": {},
    "healthChecks": {"enableStandardChecks": true},
    "storageResources": {
      "nfs": {"config": {"existingNfs": {"serverIpAddress": "10.0.0.2", "remoteMount": "/x"}}},
      "fast": {"config": {"newBucket": {"bucket": "b", "storageClass": "RAPID"}}}},
    "computeResources": {"r": {"config": {"newReservedInstances": {"reservation": "r", "machineType": "a4-highgpu-8g"}}}},
    "orchestrator": {"slurm": {"config": {"MaxArraySize": "9"}, "loginNodes": {"count": 1, "networkTags": ["t"]},
      "nodeSets": [
        {"id": "a", "staticNodeCount": 1, "gpus": "v100:2", "computeInstance": {"startupScriptTimeout": "9s"}},
        {"id": "b", "pricePerHour": 2, "config": {"weight": "3", "TmpDisk": "5"}}],
      "partitions": [{"id": "p", "nodeSetIds": ["a"], "allowAccounts": ["x", "y"], "exclusive": true}]}}})");
}

TEST(GoogleBody, EachVersionShowsOnlyItsOwnFields) {
  const Json v1 = written(rich_cluster(), ApiVersion::kV1);
  EXPECT_EQ(v1["storageResources"], Json::parse(R"({"nfs": {"config": {}},
                                                    "fast": {"config": {"newBucket": {"bucket": "b"}}}})"));
  EXPECT_EQ(v1["orchestrator"]["slurm"], Json::parse(R"({"loginNodes": {"count": "1"},
      "nodeSets": [{"id": "a", "staticNodeCount": "1", "computeInstance": {}}, {"id": "b"}],
      "partitions": [{"id": "p", "nodeSetIds": ["a"]}]})"));

  const Json beta = written(rich_cluster(), ApiVersion::kBeta);
  EXPECT_EQ(beta["storageResources"]["fast"]["config"]["newBucket"]["storageClass"], "RAPID");
  EXPECT_FALSE(beta.contains("healthChecks"));

  const Json alpha = written(rich_cluster(), ApiVersion::kAlpha);
  EXPECT_TRUE(alpha.contains("healthChecks"));
  EXPECT_FALSE(alpha.contains("users"));
  EXPECT_EQ(alpha["orchestrator"]["slurm"]["partitions"][0]["config"], Json({{"allowAccounts", "x,y"}}));
  EXPECT_EQ(alpha["orchestrator"]["slurm"]["nodeSets"][1]["config"], Json({{"weight", "3"}}));
}

TEST(GoogleBody, TypedSettingsGoInAndComeOutAlike) {
  const std::string config = R"({"prologFlags": ["DEFER_BATCH", "X11"], "preemptType": "PREEMPT_QOS",
      "requeueExitCodes": ["7", "9"], "priorityWeightAge": "5", "jobRequeue": "0",
      "schedulerParameters": {"bfContinue": true, "bfInterval": "30"}, "additionalSettings": {"MaxArraySize": "9"}})";
  const model::Cluster spec = read(slurm_body("\"config\": " + config));
  const auto& settings = spec.orchestrator().slurm().config();
  EXPECT_EQ((std::map<std::string, std::string>(settings.begin(), settings.end())),
            (std::map<std::string, std::string>{{"prologFlags", "DeferBatch,X11"},
                                                {"preemptType", "preempt/qos"},
                                                {"requeueExit", "7,9"},
                                                {"priorityWeightAge", "5"},
                                                {"jobRequeue", "0"},
                                                {"schedulerParameters", "bf_continue,bf_interval=30"},
                                                {"MaxArraySize", "9"}}));
  EXPECT_EQ(written(spec, ApiVersion::kAlpha)["orchestrator"]["slurm"]["config"], Json::parse(config));
}

TEST(GoogleBody, ASettingThatHasNoTypedValueIsAnAdditionalOne) {
  const model::Cluster spec = read(slurm_body(R"("config": {"RequeueExit": "1-9", "SchedulerParameters": "defer"})"));
  EXPECT_EQ(written(spec, ApiVersion::kAlpha)["orchestrator"]["slurm"]["config"],
            Json::parse(R"({"additionalSettings": {"RequeueExit": "1-9", "SchedulerParameters": "defer"}})"));
}

TEST(GoogleBody, RefusesByNameWhatIsNotSlurmOnMachines) {
  for (const auto& [body, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"orchestrator": {"computeEngine": {}}})", "orchestrator.computeEngine: is not supported"},
           {slurm_body(R"("nodeSets": [{"containerNodePool": {}}])"),
            "nodeSets[0].containerNodePool: is not supported"},
           {slurm_body(R"("nodeSets": [{"labels": {"a": "b"}}])"), "use computeInstance.labels"},
           {slurm_body(R"("config": {"prologFlags": ["SOON"]})"), "\"SOON\" is not one of ALLOC"},
           {slurm_body(R"("config": {"schedulerParameters": {"bfFast": true}})"), "\"bfFast\" is not one of"}}) {
    EXPECT_THAT([&] { read(body); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
  EXPECT_TRUE(same_message(read(R"({"statuses": [{"code": 1}], "uid": "u", "orchestrator": {"slurm": {"nodeSets":
                                    [{"labels": {}, "enabledHealthChecks": ["DCGM"]}]}}})"),
                           read(slurm_body(R"("nodeSets": [{}])"))));
}

TEST(Patch, SendingBackWhatWasReadChangesNothing) {
  const model::Cluster stored = rich_cluster();
  for (const ApiVersion version : {ApiVersion::kV1, ApiVersion::kBeta, ApiVersion::kAlpha}) {
    const model::Cluster echo = read(write_google_body(stored, version));
    const model::Cluster result =
        patched(stored, echo, "labels,orchestrator,storage_resources,computeResources", version);
    EXPECT_TRUE(same_message(result, stored)) << version_name(version) << to_json(result);
  }
}

TEST(Patch, HiddenFieldsFollowTheirIdAndGoWithIt) {
  const model::Cluster body = read(slurm_body(R"("nodeSets": [{"id": "new"}, {"id": "a", "staticNodeCount": 4}])"));
  const auto slurm =
      patched(rich_cluster(), body, "orchestrator.slurm.node_sets", ApiVersion::kV1).orchestrator().slurm();
  ASSERT_EQ(slurm.node_sets_size(), 2);
  EXPECT_EQ(to_json(slurm.node_sets(0)), R"({"id":"new"})");
  EXPECT_EQ(slurm.node_sets(1).static_node_count(), 4);
  EXPECT_EQ(slurm.node_sets(1).gpus(), "v100:2");
  EXPECT_EQ(slurm.node_sets(1).compute_instance().startup_script_timeout().seconds(), 9);
}

TEST(Patch, MaskedButAbsentClearsAndUnmaskedIsIgnored) {
  const model::Cluster body = read(R"({"description": "no", "labels": {"a": "9"}, "computeResources": {},
                                       "orchestrator": {"slurm": {"loginNodes": {"count": 3}}}})");
  const model::Cluster result =
      patched(rich_cluster(), body, "labels.a, labels.b,users,orchestrator.slurm.loginNodes.count", ApiVersion::kV1);
  model::Cluster expected = rich_cluster();
  expected.mutable_labels()->erase("b");
  (*expected.mutable_labels())["a"] = "9";
  expected.clear_users();
  expected.mutable_orchestrator()->mutable_slurm()->mutable_login_nodes()->set_count(3);
  EXPECT_TRUE(same_message(result, expected)) << to_json(result);
}

TEST(Patch, AlphaClearsTheSettingsThatItShows) {
  const model::Cluster body = read(slurm_body(R"("nodeSets": [{"id": "b"}], "partitions": [{"id": "p"}])"));
  const auto slurm = patched(rich_cluster(), body, "orchestrator", ApiVersion::kAlpha).orchestrator().slurm();
  EXPECT_TRUE(slurm.config().empty());
  EXPECT_EQ(to_json(slurm.partitions(0)), R"({"id":"p"})");
  EXPECT_EQ(Json::parse(to_json(slurm.node_sets(0)))["config"], Json({{"TmpDisk", "5"}}));
}

TEST(Patch, RefusesBadMasks) {
  for (const auto& [mask, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "must name 1 to"},
           {"*", "* is not allowed"},
           {"lables", "did you mean \"labels\""},
           {"orchestrator.slurm.nodeSets.id", "nodeSets is replaced whole"},
           {"orchestrator..slurm", "there is no field"}}) {
    EXPECT_THAT([&] { patched(rich_cluster(), {}, mask, ApiVersion::kV1); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

TEST(Patch, AnyMaskOverTheClustersOwnBodyIsRefusedOrChangesNothing) {
  const model::Cluster stored = rich_cluster();
  const auto part = rc::gen::element<std::string>("orchestrator", "slurm", "login_nodes", "count", "nodeSets", "labels",
                                                  "a", "config", "storageResources", "nfs", "controller", "`", "");
  EXPECT_TRUE(rc::check([&] {
    const std::string path = join(*rc::gen::resize(4, rc::gen::container<Strings>(part)), ".");
    try {
      RC_ASSERT(same_message(patched(stored, stored, path, ApiVersion::kV1), stored));
    } catch (const Error& error) {
      RC_ASSERT(error.kind() == ErrorKind::kInvalid);
    }
  }));
}

}  // namespace
}  // namespace hostler
