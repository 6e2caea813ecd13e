#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "api/console/browser.h"
#include "api/console/drafts.h"
#include "api/console/sessions.h"
#include "base/error.h"
#include "base/json.h"
#include "director/schema.h"

namespace hostler::api {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

class SignIns : public testing::Test {
 public:
  std::string make_token() {
    Token wanted;
    wanted.set_role(EDITOR);
    return tokens.create(wanted).secret();
  }

  TemporaryFolder folder;
  Database database{folder.path() / "director.db", director::migrations()};
  Tokens tokens{database};
  int64_t now = 1000;
  Sessions sessions{tokens, [this] { return now; }};
};

TEST_F(SignIns, ACodeHoldsOnceAndUntilItsTime) {
  const std::string early = sessions.issue_code({{{"SSH_AUTH_SOCK", "/agent"}}}, 300s);
  const std::string late = sessions.issue_code({}, 300s);
  now += 299;
  const SessionSecrets secrets = sessions.open_with_code(early);
  EXPECT_EQ(sessions.find(secrets)->lent->variable("SSH_AUTH_SOCK"), "/agent");
  EXPECT_THROW(sessions.open_with_code(early), Error);
  EXPECT_FALSE(sessions.find({secrets.cookie, ""}));
  EXPECT_FALSE(sessions.find({"", secrets.key}));
  now += 1;
  EXPECT_THROW(sessions.open_with_code(late), Error);
}

TEST_F(SignIns, ASessionEndsWhenIdleAndAfterAWeek) {
  const SessionSecrets idle = sessions.open_with_code(sessions.issue_code({}, 1s));
  const SessionSecrets used = sessions.open_with_token(make_token());
  const int64_t half_a_day = Sessions::kIdleLimit.count() / 2;
  for (int step = 1; step <= 14; ++step) {
    now += half_a_day;
    EXPECT_EQ(sessions.find(used).has_value(), step < 14) << step;
    EXPECT_EQ(sessions.owner_is_expected(), step < 2) << step;
  }
  EXPECT_FALSE(sessions.find(idle));
}

TEST_F(SignIns, OneTokensManySessionsPushOutOnlyItsOwn) {
  const SessionSecrets bystander = sessions.open_with_token(make_token());
  const std::string token = make_token();
  std::vector<SessionSecrets> many;
  for (size_t i = 0; i <= Sessions::kMostPerCaller; ++i, ++now) many.push_back(sessions.open_with_token(token));
  EXPECT_FALSE(sessions.find(many[0]));
  EXPECT_TRUE(sessions.find(many[1]));
  sessions.end_for_owner();
  EXPECT_TRUE(sessions.find(bystander));
}

bool may_change(const std::string& host, const std::string& origin, bool tls = false, const Strings& proxies = {}) {
  try {
    require_own_page({.method = "POST", .host = host, .headers = {{"origin", origin}}},
                     {Peer::Way::kNetwork, "127.0.0.1", tls}, proxies);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::kDenied);
    return false;
  }
  return true;
}

TEST(Browser, WithoutTlsOnlyLoopbackNamesAreTheServers) {
  for (const std::string host : {"127.0.0.1:80", "LocalHost:9000", "[::1]:9000", "127.0.0.2"})
    EXPECT_TRUE(may_change(host, "http://" + host)) << host;
  for (const std::string host : {"", "127.0.0.1.example", "localhost.example:80", "a@localhost", "10.0.0.1"})
    EXPECT_FALSE(may_change(host, "http://" + host)) << host;
  EXPECT_TRUE(may_change("director:8443", "https://director:8443", true));
  EXPECT_FALSE(may_change("director:8443", "https://director", true));
}

TEST(Browser, AProxysOriginCountsOnlyWithItsScheme) {
  const Strings proxies{origin_of(" HTTPS://Proxy.example:443/ ")};
  EXPECT_THAT(proxies, ElementsAre("https://proxy.example"));
  EXPECT_TRUE(may_change("proxy.example", "https://proxy.example", false, proxies));
  EXPECT_FALSE(may_change("proxy.example", "http://proxy.example", false, proxies));
  EXPECT_FALSE(may_change("example", "https://proxy.example", false, proxies));
  EXPECT_EQ(origin_of("http://[::1]:443"), "http://[::1]:443");
  for (const char* url : {"proxy", "ftp://proxy", "https://", "https://:1", "https://proxy/path", "https://a@proxy"})
    EXPECT_THROW(origin_of(url), Error) << url;
}

RC_GTEST_PROP(Browser, ItsCookieIsFoundAmongAnyOthers, (const std::string& before, const std::string& after)) {
  HttpRequest request{.host = "localhost:1"};
  const std::string own = split(session_cookie(request, "value"), ';').front();
  const std::string neighbours = split(session_cookie({.host = "localhost:2"}, "other"), ';').front();
  request.headers["cookie"] = join(Strings{before, own, neighbours, after}, "; ");
  RC_ASSERT(session_secrets(request).cookie == "value");
}

Draft draft_of_text(const std::string& text) {
  DraftRequest request;
  request.set_text(text);
  return draft_of(request);
}

Strings paths_of(const Draft& draft) {
  Strings paths;
  for (const Draft::Fault& fault : draft.faults()) paths.push_back(fault.path());
  return paths;
}

TEST(Drafts, EveryFaultOfAFormComesWithItsPath) {
  const Draft draft = draft_of(from_json<DraftRequest>(R"({"cluster": {"name": "a b", "orchestrator": {"slurm": {
      "nodeSets": [{"id": "ok", "staticNodeCount": 2000000}, {"id": "cpu", "staticNodeCount": "many"}],
      "partitions": [{"id": "main", "nodeSetIds": ["gone"]}]}}}})"));
  EXPECT_THAT(paths_of(draft), IsSupersetOf({"name", "orchestrator.slurm.nodeSets[1].staticNodeCount",
                                             "orchestrator.slurm.partitions[0].nodeSetIds[0]"}));
  EXPECT_EQ(draft.cluster().orchestrator().slurm().node_sets(0).static_node_count(), 2'000'000);
  EXPECT_EQ(draft.command(), "hostler deploy cluster.yaml");
}

TEST(Drafts, FaultsOfATextComeWithTheirLines) {
  const Draft faulty = draft_of_text(
      "\xEF\xBB\xBFname: a\r\nnodeSets:\r\n- id: b\r\n  machineType: n2-standard-2\r\n  staticNodeCount: x\r\n");
  EXPECT_THAT(paths_of(faulty), Contains("orchestrator.slurm.nodeSets[0].staticNodeCount"));
  EXPECT_EQ(faulty.faults(faulty.faults_size() - 1).line(), 5);
  const Draft broken = draft_of_text("name: a\nb: c: d\n");
  EXPECT_FALSE(broken.has_cluster());
  ASSERT_EQ(broken.faults_size(), 1);
  EXPECT_EQ(broken.faults(0).line(), 2);
}

TEST(Drafts, APastedBlueprintLearnsNothingOfThisMachine) {
  const TemporaryFolder folder;
  write_file(folder.path() / "present", "MinJobAge=4242");
  const auto blueprint = [](const std::string& runner, const std::string& controller = "") {
    return R"(blueprint_name: b
vars: {deployment_name: b, project_id: my-project, region: us-central1, zone: us-central1-a}
deployment_groups:
- group: main
  modules:
  - {id: net, source: modules/network/vpc}
  - id: script
    source: modules/scripts/startup-script
    settings:
      runners:
      - type: data
        destination: /etc/note
        )" +
           runner + R"(
  - {id: cpu, source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset, use: [net, script]}
  - {id: main, source: community/modules/compute/schedmd-slurm-gcp-v6-partition, use: [cpu], settings: {partition_name: main}}
  - id: controller
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-controller
    use: [net, main]
    settings: {)" +
           controller + "}\n";
  };
  ASSERT_THAT(paths_of(draft_of_text(blueprint("content: text"))), ElementsAre());
  for (const std::string& text :
       {blueprint("source: PATH"), blueprint(R"(content: $(file("PATH")))"),
        blueprint(R"(content: $(filebase64("PATH")))"), blueprint(R"(content: $(templatefile("PATH", {})))"),
        blueprint(R"(content: $(fileexists("PATH")))"), blueprint(R"(source: $(ghpc_stage("PATH")))"),
        blueprint(R"(content: $(abspath(".")))"), blueprint(R"(content: $(pathexpand("~")))"),
        blueprint("content: text", "slurm_conf_tpl: PATH"),
        blueprint("content: text", "prolog_scripts: [{filename: a.sh, source: PATH}]")}) {
    for (const fs::path& path : {folder.path() / "present", folder.path() / "missing", folder.path()}) {
      EXPECT_THAT(to_json(draft_of_text(replace_all(text, "PATH", path.string()))),
                  AllOf(HasSubstr("a pasted blueprint has no files"), Not(HasSubstr("4242"))))
          << text;
    }
  }
}

TEST(Drafts, HostFoldersOfATextAreNotLookedUp) {
  const std::string rest = "name: a\nnodeSets: [{id: b, machineType: n2-standard-2, staticNodeCount: 1}]\n";
  EXPECT_THAT(paths_of(draft_of_text(rest + "local: {image: ~/root}")), ElementsAre("local.image"));
  EXPECT_THAT(paths_of(draft_of_text(rest + "local: {image: /no/such/folder}")), ElementsAre());
}

RC_GTEST_PROP(Drafts, AnyNonsenseGetsItsFaultsAsValidJson, (const std::string& before, const std::string& after)) {
  const Draft draft = draft_of_text(before + "\nnodeSets:\n- id: " + after);
  RC_ASSERT(from_json<Draft>(to_json(draft)).faults_size() > 0);
}

}  // namespace
}  // namespace hostler::api
