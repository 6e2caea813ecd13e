#include "director/update_plan.h"

#include <gmock/gmock.h>

#include "net/rpc.h"
#include "proto/steward.grpc.pb.h"
#include "providers/local/folders.h"
#include "spec/machines.h"
#include "spec/sample_cluster.h"

namespace hostler::director {
namespace {

using google::protobuf::Empty;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// Stands in for the steward of another release.
class StewardOfEdition : public rpc::Steward::Service {
 public:
  explicit StewardOfEdition(int edition) : edition_(edition) {}

  grpc::Status GetStatus(grpc::ServerContext*, const rpc::StatusRequest*, rpc::ClusterStatus* status) override {
    status->set_edition(edition_);
    status->add_nodes()->set_name("lab-controller");
    return grpc::Status::OK;
  }
  grpc::Status Check(grpc::ServerContext*, const resolved::Cluster*, Empty*) override { return grpc::Status::OK; }
  grpc::Status ListJobs(grpc::ServerContext*, const Empty*, rpc::JobList*) override { return grpc::Status::OK; }

 private:
  int edition_;
};

stored::Cluster with_nodes(int count) {
  stored::Cluster cluster;
  *cluster.mutable_resolved() = sample_cluster(
      fmt::format(R"("nodeSets": [{{"id": "cpu", "computeId": "small", "staticNodeCount": {}}}])", count));
  cluster.mutable_resolved()->set_uid("0123");
  return cluster;
}

api::Plan plan_under(int edition, int nodes_after) {
  const TemporaryFolder home;
  const fs::path socket = local::director_view(home.path(), "0123").steward_socket();
  fs::create_directories(socket.parent_path());
  StewardOfEdition steward(edition);
  const auto server = serve_unix(socket, {&steward});
  return plan_update(with_nodes(1), with_nodes(nodes_after), {.home = home.path()});
}

TEST(UpdatePlan, RefusesToReplaceANewerStewardEvenWithoutAChange) {
  for (const int nodes : {1, 2})
    EXPECT_THAT([&] { plan_under(kStewardEdition + 1, nodes); }, ThrowsMessage<Error>(HasSubstr("a newer hostler")));
}

TEST(UpdatePlan, WarnsOfAnOlderStewardAlone) {
  EXPECT_THAT(plan_under(kStewardEdition - 1, 2).warnings(), ElementsAre(HasSubstr("An older hostler")));
  EXPECT_THAT(plan_under(kStewardEdition, 2).warnings(), IsEmpty());
}

}  // namespace
}  // namespace hostler::director
