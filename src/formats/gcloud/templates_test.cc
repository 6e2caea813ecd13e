#include "formats/gcloud/templates.h"

#include <gmock/gmock.h>

#include "base/json.h"
#include "formats/gcloud/typed_flags.h"
#include "formats/google/versions.h"
#include "formats/readers.h"
#include "spec/google_rules.h"
#include "spec/resolve.h"
#include "spec/validate.h"

namespace hostler::gcloud {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

resolved::MachineGroup first_node_set(const model::Cluster& spec) { return resolve(spec, {}).cluster.node_sets(0); }

TEST(Templates, EachGivesTheSameMachinesByFlagAndByFile) {
  for (const Template& entry : templates()) {
    SCOPED_TRACE(entry.name);
    const resolved::MachineGroup by_flag = first_node_set(created_by({"--reference-architecture=" + entry.name}).spec);
    EXPECT_EQ(by_flag.machine_type(), entry.machine_type);
    EXPECT_EQ(by_flag.provisioning_model(), entry.purchase);
    EXPECT_EQ(entry.purchase == resolved::FLEX_START ? by_flag.dynamic_count() : by_flag.static_count(), entry.nodes);

    SourceMap sources("file");
    const model::Cluster file =
        read_short_form(*parse_document(template_file(entry, "p", "us-east1"), "file"), sources);
    sources.throw_if_faulty();
    ASSERT_EQ(validate(file).size(), 0);
    EXPECT_EQ(google_faults(file, "us-east1").size(), 0);
    const resolved::MachineGroup by_file = first_node_set(file);
    EXPECT_TRUE(same_message(by_file.shape(), by_flag.shape()));
    EXPECT_EQ(by_file.provisioning_model(), entry.purchase);
    EXPECT_EQ(by_file.static_count(), by_flag.static_count());
    EXPECT_EQ(by_file.dynamic_count(), by_flag.dynamic_count());
    EXPECT_EQ(by_file.mounts_size(), by_flag.mounts_size());
  }
}

TEST(Templates, HaveGcloudsIdsAndZone) {
  const model::Cluster spec = created_by({"--reference-architecture=g4-flex-start"}, "europe-west4").spec;
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  EXPECT_EQ(slurm.default_partition(), "labpartition");
  EXPECT_EQ(slurm.node_sets(0).id(), "labns");
  EXPECT_EQ(slurm.node_sets(0).compute_id(), "lab-compute");
  EXPECT_EQ(slurm.login_nodes().zone(), "europe-west4-b");
  EXPECT_THAT(mounts_of(slurm.login_nodes()), ElementsAre("lab-filestore-disk:/home", "lab-scratch-disk:/scratch0"));
}

TEST(Templates, AReservationGivesTheZoneAndItsLackANote) {
  const FlagSpec made =
      created_by({"--reference-architecture=a4x-high",
                  "--reserved-instances=id=r,reservationBlock=zones/us-east5-c/reservations/r/reservationBlocks/b"});
  EXPECT_EQ(made.location, "us-east5");
  EXPECT_EQ(made.spec.orchestrator().slurm().login_nodes().zone(), "us-east5-c");
  EXPECT_EQ(first_node_set(made.spec).shape().gpu_type(), "gb200");
  EXPECT_THAT(made.notes, IsEmpty());
  EXPECT_THAT(created_by({"--reference-architecture=a4x-high"}).notes,
              ElementsAre(HasSubstr("no reservation is given")));
}

TEST(Templates, OtherFlagsReplaceTheirParts) {
  const model::Cluster spec =
      created_by({"--quickstart-cluster", "--spot-instances=id=s",
                  "--filestores=id=f,name=locations/us-central1-b/instances/f",
                  "--on-demand-instances=id=o,machineType=n2-standard-2", "--slurm-login-node=count=2",
                  "--slurm-partitions=id=all,nodeSetIds=[labns0,labns1]"})
          .spec;
  const resolved::Cluster cluster = resolve(spec, {}).cluster;
  EXPECT_EQ(cluster.node_sets(0).machine_type(), "a3-megagpu-8g");
  EXPECT_EQ(cluster.node_sets(0).static_count(), 2);
  EXPECT_EQ(cluster.node_sets(1).static_count(), 1);
  EXPECT_EQ(cluster.login().static_count(), 2);
  EXPECT_EQ(cluster.default_partition(), "all");
  EXPECT_EQ(cluster.storage_size(), 1);
}

TEST(Templates, AnswerToTheirTitles) {
  EXPECT_EQ(template_named("A4X").name, "a4x-high");
  EXPECT_EQ(template_named("h4d-spot").name, "h4d-highmem-spot");
  EXPECT_EQ(template_named("a4-reserved").name, "a4-high");
}

TEST(Templates, TakeTheLongestNameOfACluster) {
  const FlagSpec made =
      created(typed_flags({"--reference-architecture=a4x-high"}), {"p", "", std::string(40, 'n')}, "");
  EXPECT_EQ(first_node_set(made.spec).static_count(), 18);
}

TEST(Templates, RefuseWhatIsNotSoldWithTheReason) {
  const auto reason = ThrowsMessage<Error>(HasSubstr("A4X machines come only with a reservation"));
  EXPECT_THAT([] { created_by({"--reference-architecture=a4x-high-spot"}); }, reason);
  EXPECT_THAT([] { created_by({"--reference-architecture=a4x-high", "--flex-start-instances=id=f"}); }, reason);
  EXPECT_THAT([] { created_by({"--quickstart-cluster", "--spot-instances=zone=us-west1-a"}, "us-east1"); },
              ThrowsMessage<Error>("--spot-instances: the zone us-west1-a is not in the cluster's region, us-east1"));
  EXPECT_THAT([] { template_named("a3-ulta"); }, ThrowsMessage<Error>(HasSubstr("did you mean \"a3-ultra\"?")));
}

std::string recognised(Strings words) {
  words.emplace_back("--reserved-instances=id=r,reservation=zones/us-central1-a/reservations/r");
  model::Cluster spec = created_by(words).spec;
  hide_fields(spec, ApiVersion::kV1);
  recognise_template(spec);
  return spec.compute_resources().at("r").config().new_reserved_instances().machine_type();
}

TEST(Templates, AreRecognisedInWhatGcloudSends) {
  for (const Template& entry : templates()) {
    if (!entry.in_gcloud) continue;
    EXPECT_EQ(recognised({"--reference-architecture=" + entry.name}), entry.machine_type);
  }
  const std::string own_storage = "--filestores=id=f,name=locations/us-central1-a/instances/f";
  const std::string own_nodes = "--slurm-node-sets=id=mine,computeId=r,staticNodeCount=36";
  EXPECT_EQ(recognised({"--reference-architecture=a4x-high", own_storage}), "a4x-highgpu-4g");
  EXPECT_EQ(recognised({"--reference-architecture=a3-ultra", own_nodes}), "a3-ultragpu-8g");
  EXPECT_EQ(recognised({"--reference-architecture=a3-ultra", own_storage}), "");
  EXPECT_EQ(recognised({"--reference-architecture=a4x-high", own_nodes}), "");
}

}  // namespace
}  // namespace hostler::gcloud
