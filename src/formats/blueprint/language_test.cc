#include <fmt/core.h>
#include <rapidcheck.h>

#include "base/json.h"
#include "formats/blueprint/groups.h"
#include "formats/reading_fixture.h"

namespace hostler::blueprint {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Tests change it with `edited`, which keeps its lines where they are.
const std::string kBlueprint = R"(blueprint_name: lab
vars:
  deployment_name: my-lab-2026
  project_id: example
  region: us-central1
  zone: us-central1-a
  size: 2
  #more
deployment_groups:
- group: base
  modules:
  - {id: net, source: modules/network/vpc}
  - {id: data, source: modules/file-system/filestore, use: [net], settings: {local_mount: /data}}
  #early
- group: cluster
  modules:
  - id: cpu
    source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
    use: [net]
    settings:
      node_count_static: $(vars.size)
      #nodes
  - id: main
    source: community/modules/compute/schedmd-slurm-gcp-v6-partition
    use: [cpu]
    settings: {partition_name: main, exclusive: false}
  - {id: login, source: community/modules/scheduler/schedmd-slurm-gcp-v6-login, use: [net]}
  - id: controller
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-controller
    use: [net, main, login, data]
#late
)";

using Edits = std::vector<std::pair<std::string, std::string>>;

std::string edited(const Edits& edits) {
  std::string text = kBlueprint;
  for (const auto& [from, to] : edits) {
    const size_t found = text.find(from);
    EXPECT_NE(found, std::string::npos) << from;
    text.replace(found, from.size(), to);
  }
  return text;
}

const model::SlurmNodeSet& nodes(const ClusterFile& file) { return file.spec.orchestrator().slurm().node_sets(0); }

std::string machine_type(const ClusterFile& file) {
  return file.spec.compute_resources().at(nodes(file).compute_id()).config().new_on_demand_instances().machine_type();
}

class Language : public ReadingTest {
 protected:
  Flags& flags = overrides.blueprint;
};

TEST_F(Language, EachSourceOfVariablesReplacesThoseBeforeIt) {
  const std::string text = edited({{"#more", "labels: {a: one, b: $(vars.size)}"}});
  EXPECT_EQ(nodes(read(text)).static_node_count(), 2);
  flags.deployment_file = write("d.yaml", "vars:\n  size: 3\n  labels: {c: $(vars.region)}\n");
  const ClusterFile file = read(text);
  EXPECT_EQ(nodes(file).static_node_count(), 3);
  const std::map<std::string, std::string> labels(file.spec.labels().begin(), file.spec.labels().end());
  EXPECT_EQ(labels,
            (decltype(labels){{"c", "us-central1"}, {"ghpc_blueprint", "lab"}, {"ghpc_deployment", "my-lab-2026"}}));
  flags.vars = {"size=9", R"x(size=$(length(vars.list)), "list=[a,""b,c"",d,e]")x"};
  EXPECT_EQ(nodes(read(text)).static_node_count(), 4);
}

TEST_F(Language, AFaultSaysWhereItsValueCameFrom) {
  flags.deployment_file = write("d.yaml", "vars:\n  size: many\n");
  EXPECT_THAT(faults(kBlueprint),
              ElementsAre(Says("f.yaml:21: cpu.node_count_static: expected a number", "from d.yaml:2")));
  flags.vars = {"size=-1"};
  EXPECT_THAT(faults(kBlueprint), ElementsAre(Says("f.yaml:21: cpu.node_count_static: ", "from --vars")));
  flags.vars = {"size=[1,2]"};
  EXPECT_THAT(faults(kBlueprint), ElementsAre(Says("--vars size", "not valid YAML")));
  flags.vars = {"size=1,sizr=2"};
  EXPECT_THAT(faults(kBlueprint), ElementsAre(Says("--vars: vars.sizr: nothing uses", "did you mean \"size\"?")));
  flags = {.deployment_file = write("d.yaml", "vars: {size: 1}\nvalidators: []\n")};
  EXPECT_THAT(faults(kBlueprint), ElementsAre(Says("d.yaml:2: validators: unknown key")));
}

TEST_F(Language, LocallyOnlyBlanksThatChangeTheClusterAreObstacles) {
  const std::string blanks =
      edited({{"example", ""}, {"my-lab-2026", ""}, {"us-central1\n", "\n"}, {"us-central1-a", "europe-west4-b"}});
  const ClusterFile file = read(blanks);
  EXPECT_EQ(file.spec.name(), "lab");
  EXPECT_THAT(file.notes,
              Contains(Says("blank variables", "project_id=local-project, deployment_name=lab, region=europe-west4")));
  flags.deployment_file = write("d.yaml", "vars:\n  size:\n");
  EXPECT_THAT(faults(blanks), ElementsAre(Says("d.yaml:2: vars.size: is blank", "remove this line")));
  overrides = {.provider = "gce"};
  EXPECT_THAT(faults(blanks), Contains(Says("f.yaml:4: vars.project_id: is blank", "--vars project_id=VALUE")));
}

TEST_F(Language, SettingsOutrankUseWhichOutranksVariablesWhichOutrankTheId) {
  EXPECT_EQ(nodes(read(kBlueprint)).id(), "cpu");
  const Edits variable{{"#more", "machine_type: n2-standard-8"}};
  EXPECT_EQ(machine_type(read(edited(variable))), "n2-standard-8");
  EXPECT_EQ(read(edited(variable)).spec.controller().machine_type(), "n2-standard-8");
  EXPECT_EQ(machine_type(read(edited({variable[0], {"#nodes", "machine_type: n2-standard-2"}}))), "n2-standard-2");

  const Edits script{{"#more", "startup_script: echo variable"},
                     {"#early",
                      "- {id: s, source: modules/scripts/startup-script, settings: {runners: [{type: shell, "
                      "destination: a, content: echo used}]}}"},
                     {"use: [net]\n", "use: [net, s]\n"}};
  flags.skip_validators = {"test_deployment_variable_not_used"};
  EXPECT_THAT(to_json(nodes(read(edited({script[0]})))), HasSubstr("echo variable"));
  const std::string used = to_json(nodes(read(edited(script))));
  EXPECT_THAT(used, testing::AllOf(HasSubstr("echo used"), Not(HasSubstr("echo variable"))));
  Edits blocked = script;
  blocked.emplace_back("#nodes", "startup_script: echo written");
  EXPECT_THAT(faults(edited(blocked)), ElementsAre(Says("f.yaml:19: cpu.use[1]: no output of \"s\"")));
  flags.validation_level = ValidationLevel::kWarning;
  EXPECT_THAT(to_json(nodes(read(edited(blocked)))),
              testing::AllOf(HasSubstr("echo written"), Not(HasSubstr("echo used"))));
}

TEST_F(Language, AListInputGathersEveryUseLaterOnesFirst) {
  const auto networks = [](const std::string& id) {
    return fmt::format(
        "- {{id: {0}, source: modules/network/multivpc, settings: {{network_name_prefix: {0}, network_count: 2}}}}",
        id);
  };
  const ClusterFile file =
      read(edited({{"#early", networks("a") + "\n  " + networks("b")}, {"use: [net]\n", "use: [a, net, b]\n"}}));
  std::string order;
  for (const auto& card : nodes(file).compute_instance().instance_options().network_interfaces())
    order += card.network_id().front();
  EXPECT_EQ(order, "nbbaa");
}

TEST_F(Language, AnchorsMergeKeysAndOldPathsGiveTheSameCluster) {
  const model::Cluster plain = read(edited({{"#nodes", "machine_type: n2-standard-8"}})).spec;
  for (const std::string source :
       {"community/modules/file-system/filestore", "./modules/file-system/filestore",
        "\"github.com/GoogleCloudPlatform/hpc-toolkit//modules/file-system/filestore?ref=v1.37.0&depth=1\"",
        "\"git::https://github.com/GoogleCloudPlatform/cluster-toolkit.git//modules/file-system/filestore\""}) {
    const std::string text = edited({{"modules/file-system/filestore", source},
                                     {"use: [net], settings", "use: &n [net], settings"},
                                     {"use: [net]\n", "use: *n\n"},
                                     {"#nodes", "<<: {machine_type: n2-standard-8, node_count_static: 7}"}});
    EXPECT_TRUE(same_message(read(text).spec, plain)) << source;
  }
}

TEST_F(Language, AnAddressStaysAReference) {
  const ClusterFile file = read(edited({{"#nodes", "startup_script: ping $(data.network_storage.server_ip)"}}));
  EXPECT_THAT(to_json(nodes(file)), HasSubstr("ping ${hostler:storage.data.serverIp}"));
}

TEST_F(Language, EachMistakeIsOneFaultOnItsLine) {
  const std::string script =
      "- {id: s, source: modules/scripts/startup-script, settings: {runners: [{type: data, destination: /a, content: ";
  const std::vector<std::tuple<Edits, std::string, std::string>> cases{
      {{{"blueprint_name: lab", "blueprint_name: Lab"}}, "1: blueprint_name", "lower-case"},
      {{{"blueprint_name", "blueprint_nam"}}, "1: blueprint_nam", "did you mean \"blueprint_name\"?"},
      {{{"#late", "toolkit_modules_url: x"}}, "1: toolkit_modules_version", "is required"},
      {{{"my-lab-2026", "My.Lab"}}, "3: vars.deployment_name", "lower-case"},
      {{{"#more", "size: 3"}}, "8: vars.size", "given twice"},
      {{{"size: 2", "size: $(vars.b)"}, {"#more", "b: $(vars.size)"}},
       "7: vars.size",
       "vars.size -> vars.b -> vars.size"},
      {{{"size: 2", "size: $(vars.size)"}}, "7: vars.size", "refers to itself"},
      {{{"size: 2", "size: $(net.network_name)"}}, "7: vars.size", "only to other variables"},
      {{{"#more", "labels: 1"}}, "8: vars.labels", "expected a mapping"},
      {{{"group: cluster", "group: base"}}, "15: deployment_groups[1].group", "is taken, on line 10"},
      {{{"#early", "- {id: net, source: modules/network/vpc}"}}, "14: net.id", "is taken, on line 12"},
      {{{"#early", "- {id: spare, source: modules/network/vpc}"}}, "14: spare", "no other module uses"},
      {{{"#early", "- {id: s}"}}, "14: s.source", "is required"},
      {{{"#early", "- {id: i, source: modules/packer/custom-image, kind: packer}"}}, "14: i", "alone in its group"},
      {{{"#early", script + "$(cpu.nodeset)}]}}"}}, "14: s.runners[0].content", "in the later group cluster"},
      {{{"#early", script + "$(s.startup_script)}]}}"}}, "14: s.runners[0].content", "s refers to itself"},
      {{{"#nodes", "startup_script: $(controller.instructions)"}},
       "25: main.use[0]",
       "main -> cpu -> controller -> main"},
      {{{"vars.size", "vars.siez"}}, "21: cpu.node_count_static", "did you mean \"size\"?"},
      {{{"vars.size", "var.size"}}, "21: cpu.node_count_static", "vars.NAME"},
      {{{"#nodes", "startup_script: $(nte.network_name)"}}, "22: cpu.startup_script", "did you mean \"net\"?"},
      {{{"#nodes", "startup_script: $(net.network_nam)"}}, "22: cpu.startup_script", "did you mean \"network_name\"?"},
      {{{"#nodes", "startup_script: |\n        cd /\n        echo $(date +%s)"}},
       "24: cpu.startup_script",
       R"(write \$()"},
      {{{"#nodes", "machine_typ: n2-standard-2"}}, "22: cpu.machine_typ", "did you mean \"machine_type\"?"},
      {{{"#nodes", "dws_flex.enabled: true"}}, "22: cpu.dws_flex.enabled", "cannot have a dot"},
      {{{"#nodes", "advanced_machine_features: {threads_per_cor: 1}"}},
       "22: cpu.advanced_machine_features.threads_per_cor",
       "\"threads_per_core\""},
      {{{"#nodes", "machine_type: n2-standard-7"}}, "22: cpu.machine_type", "no machine type"},
      {{{"#nodes", "machine_type: $(uuid())"}},
       "22: cpu.machine_type",
       "unsupported: hostler has no function \"uuid\""},
      {{{"use: [cpu]", "use: [cpus]"}}, "25: main.use[0]", "did you mean \"cpu\"?"},
      {{{"#late", "    outputs: [slurm_name]"}}, "31: controller.outputs[0]", "has no output"},
      {{{"#late", "    setings: {}"}}, "31: controller.setings", "did you mean \"settings\"?"},
      {{{"#late", "validators: [{validator: test_zone_exist}]"}},
       "31: validators[0].validator",
       "\"test_zone_exists\""},
      {{{"v6-nodeset", "v5-node-group"}},
       "18: cpu.source",
       "for Slurm-GCP v5, and hostler reads v6; change its source"},
      {{{"schedmd-slurm-gcp-v6-partition", "SchedMD-slurm-on-gcp-partition"}}, "24: main.source", "for Slurm-GCP v4"},
  };
  for (const auto& [edits, place, cause] : cases) {
    EXPECT_THAT(faults(edited(edits)), ElementsAre(Says("f.yaml:" + place + ": ", cause))) << place;
  }
}

TEST_F(Language, ValidatorsCanBeSoftenedOrSkipped) {
  const std::string text = edited({{"#more", "spare: 1"}});
  EXPECT_THAT(read(text).notes, Contains(Says("warning: f.yaml:8: vars.spare")));
  EXPECT_THAT(faults(text + "validation_level: 0"), ElementsAre(Says("f.yaml:8: vars.spare", "nothing uses")));
  flags = {.skip_validators = {"test_apis_enabled,test_deployment_variable_not_used"}};
  EXPECT_THAT(read(text).notes, Not(Contains(HasSubstr("spare"))));
  flags = {};
  EXPECT_THAT(read(text + "validation_level: 2").notes, Not(Contains(HasSubstr("spare"))));
  flags.validation_level = ValidationLevel::kError;
  EXPECT_THAT(faults(text + "validators: [{validator: test_deployment_variable_not_used, skip: true}]"), IsEmpty());
  EXPECT_THAT(faults(text + "validation_level: 2"), Not(IsEmpty()));
}

TEST_F(Language, SettingsWithoutEffectAreCountedAndListedOnRequest) {
  const std::string text = edited({{"#more", "disk_size_gb: 80"},
                                   {"#nodes", "disk_type: pd-ssd"},
                                   {"#late", "terraform_backend_defaults: {type: gcs}"}});
  EXPECT_THAT(read(text).notes, ElementsAre(Says("the Terraform backend is not used"),
                                            Says("2 settings have no effect on provider local; --verbose")));
  overrides.verbose = true;
  EXPECT_THAT(read(text).notes, testing::IsSupersetOf({Says("no effect: f.yaml:8: vars.disk_size_gb: "),
                                                       Says("no effect: f.yaml:22: cpu.disk_type: "),
                                                       Says("applied: cpu: node_count_static")}));
}

TEST_F(Language, WhatIsUnsupportedIsRefusedOrLeftOutWithAllThatNeedsIt) {
  const std::string text =
      edited({{"#late", R"(  - {id: tpu, source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset-tpu}
  - {id: tpus, source: community/modules/compute/schedmd-slurm-gcp-v6-partition, use: [tpu], settings: {partition_name: t}}
  - id: s
    source: modules/scripts/startup-script
    settings:
      runners:
      - {type: shell, destination: a, content: echo $(tpu.name)}
      - {type: shell, destination: b, content: echo kept})"},
              {"use: [net]\n", "use: [net, s]\n"},
              {"login, data]", "login, data, tpus]"},
              {"#nodes", "colour: red"}});
  EXPECT_THAT(faults(text), ElementsAre(Says("f.yaml:22: cpu.colour: unsupported"),
                                        Says("f.yaml:31: tpu: unsupported", "nodeset-tpu")));
  overrides.ignore_unsupported = true;
  ClusterFile file = read(text);
  EXPECT_EQ(file.spec.orchestrator().slurm().partitions_size(), 1);
  ASSERT_EQ(nodes(file).compute_instance().runners_size(), 1);
  EXPECT_EQ(nodes(file).compute_instance().runners(0).content(), "echo kept");
  EXPECT_THAT(file.notes, testing::IsSupersetOf({Says("left out: f.yaml:22: cpu.colour"),
                                                 Says("left out: f.yaml:30: controller.use[4]: it needs tpus"),
                                                 Says("left out: f.yaml:31: tpu"), Says("left out: f.yaml:32: tpus: "),
                                                 Says("left out: f.yaml:37: s.runners[0]: it needs tpu")}));
  // A module's own mistake is not put down to what it lacks.
  EXPECT_THAT(faults(replace_all(text, "content: echo kept", "content: [1]")),
              ElementsAre(Says("f.yaml:38: s.runners[1].content")));
}

TEST_F(Language, LongChainsAreReadAndDoublingIsRefused) {
  std::string chain = "v0: 1";
  std::string text_doubles = "v0: x";
  std::string list_doubles = "v0: x";
  for (int i = 1; i <= 5000; ++i) chain += fmt::format("\n  v{}: $(vars.v{})", i, i - 1);
  for (int i = 1; i <= 60; ++i) {
    text_doubles += fmt::format("\n  v{0}: $(vars.v{1})$(vars.v{1})", i, i - 1);
    list_doubles += fmt::format("\n  v{0}: [$(vars.v{1}), $(vars.v{1})]", i, i - 1);
  }
  EXPECT_EQ(nodes(read(edited({{"size: 2", "size: $(vars.v5000)"}, {"#more", chain}}))).static_node_count(), 1);
  EXPECT_THAT(faults(edited({{"#more", text_doubles}})), ElementsAre(HasSubstr("more than 2,000,000 steps")));
  EXPECT_THAT(faults(edited({{"#more", list_doubles}})), ElementsAre(HasSubstr("more than 200,000 parts")));
}

TEST_F(Language, OtherFormatsRefuseGclustersFlags) {
  const std::string text = "name: a\nnodeSets: [{id: a, machineType: e2-micro}]";
  flags = {.vars = {"a=1"}, .overwrite = true};
  EXPECT_THAT(faults(text),
              ElementsAre("f.yaml: this is not a blueprint, so it takes no --vars or --overwrite-deployment"));
  overrides = {.ignore_unsupported = true};
  EXPECT_THAT(faults(text), ElementsAre(HasSubstr("takes no --ignore-unsupported")));
}

TEST_F(Language, AnyDamageGivesAClusterOrFaults) {
  const Strings words = split("$(|)|[|]|: |\n|- |net|cpu|vars.|null|&a |*a |  |{}|1|use: |$(main.nodeset)|\"", '|');
  EXPECT_TRUE(rc::check([&] {
    std::string text = kBlueprint;
    for (int edits = *rc::gen::inRange(1, 3); edits > 0; --edits) {
      const size_t at = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, text.size()));
      text.replace(at, *rc::gen::inRange<size_t>(0, 8), *rc::gen::elementOf(words));
    }
    for (const std::string& line : faults(text)) RC_ASSERT(line.starts_with("f.yaml:"));
  }));
}

class Groups : public Language {
 protected:
  model::Cluster deploy(const std::string& text, const std::optional<model::Cluster>& stored) {
    ClusterFile file = read(text);
    EXPECT_TRUE(choose_groups(file, stored, flags));
    return file.spec;
  }

  std::string refusal(const std::string& text, const std::optional<model::Cluster>& stored) {
    try {
      deploy(text, stored);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  static int64_t capacity(const model::Cluster& cluster) {
    return cluster.storage_resources().at("data").config().new_filestore().file_shares(0).capacity_gb();
  }

  const std::string extra =
      "- group: extra\n  modules: [{id: spare, source: modules/file-system/filestore, use: [net]}]";
};

TEST_F(Groups, OneThatIsLeftOutStaysAsItIsDeployed) {
  const model::Cluster stored = deploy(edited({{"#late", extra}}), std::nullopt);
  const std::string changed =
      edited({{"size: 2", "size: 5"}, {"local_mount: /data", "local_mount: /data, size_gb: 4096"}});
  flags.only = {"cluster"};
  model::Cluster result = deploy(changed, stored);
  EXPECT_EQ(result.orchestrator().slurm().node_sets(0).static_node_count(), 5);
  EXPECT_EQ(capacity(result), capacity(stored));
  EXPECT_TRUE(result.storage_resources().contains("spare"));
  EXPECT_TRUE(same_message(deploy(changed, result), result));

  flags = {.skip = {"cluster"}};
  result = deploy(changed + extra, stored);
  EXPECT_EQ(result.orchestrator().slurm().node_sets(0).static_node_count(), 2);
  EXPECT_EQ(capacity(result), 4096);
}

TEST_F(Groups, AFirstDeployMakesWhatTheChosenGroupsNeed) {
  flags.only = {"cluster"};
  const model::Cluster result = deploy(edited({{"#late", extra}}), std::nullopt);
  EXPECT_TRUE(same_message(result, read(kBlueprint).spec));
  flags.only = {"base"};
  ClusterFile file = read(kBlueprint);
  EXPECT_FALSE(choose_groups(file, std::nullopt, flags));
}

TEST_F(Groups, ChoicesThatWouldLoseOrBreakSomethingAreRefused) {
  const model::Cluster stored = deploy(edited({{"#late", extra}}), std::nullopt);
  EXPECT_EQ(refusal(kBlueprint, stored),
            "the blueprint no longer has the group extra, which made storageResources[spare]");
  flags.force = true;
  EXPECT_FALSE(deploy(kBlueprint, stored).storage_resources().contains("spare"));
  flags = {.only = {"base"}};
  EXPECT_THAT(refusal(replace_all(kBlueprint, "data", "files"), stored), HasSubstr("do not fit the others"));
  flags.only = {"base,primary"};
  EXPECT_EQ(refusal(kBlueprint, stored), "--only: there is no group \"primary\"; the groups are base, cluster");
  flags.skip = {"base"};
  EXPECT_THAT(refusal(kBlueprint, stored), HasSubstr("cannot be given together"));

  EXPECT_TRUE(spares_storage(stored, {.only = {"cluster"}}));
  EXPECT_FALSE(spares_storage(stored, {.only = {"base,cluster,extra"}}));
  EXPECT_THROW(spares_storage(stored, {.skip = {"cluster"}}), Error);
}

}  // namespace
}  // namespace hostler::blueprint
