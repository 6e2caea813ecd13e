#include "steward/figures/service.h"

#include <fmt/core.h>

#include "net/rpc.h"
#include "proto/figures.grpc.pb.h"
#include "steward/figures/sampler.h"

namespace hostler::steward {
namespace {

using google::protobuf::Empty;
using grpc::ServerContext;
using grpc::Status;

class FiguresService : public rpc::Figures::Service {
 public:
  FiguresService(State& state, StatusBoard& board, Counters& counters)
      : state_(state), board_(board), sampler_(state, board, jobs_, counters) {}

  Status ListJobRows(ServerContext*, const rpc::JobsRequest* request, rpc::JobTable* reply) override {
    return answer([&] {
      board_.require_slurm();
      *reply = jobs_.table(*request, unix_seconds());
    });
  }

  Status CancelJob(ServerContext*, const rpc::CancelRequest* request, Empty*) override {
    return answer([&] { cancel(request->job(), request->caller()); });
  }

  Status ListSamples(ServerContext*, const rpc::SamplesRequest* request, rpc::SampleList* reply) override {
    return answer([&] { *reply = sampler_.samples(*request); });
  }

  Status GetMetrics(ServerContext*, const Empty*, rpc::Metrics* reply) override {
    return answer([&] { *reply = sampler_.metrics(); });
  }

 private:
  // scancel says nothing of a job that is not there.
  void cancel(const std::string& id, const std::string& caller) {
    slurm::require_job_id(id);
    board_.require_slurm();
    jobs_.forget_queue();
    const auto queue = jobs_.queue(1s);
    const rpc::JobRow* found = nullptr;
    for (const rpc::JobRow& row : queue->rows) {
      if (slurm::names_row(id, row) && (found == nullptr || found->phase() == rpc::JobRow::PAST)) found = &row;
    }
    if (found == nullptr) throw Error(ErrorKind::kNotFound, fmt::format("no job {} is waiting or running", id));
    if (found->phase() == rpc::JobRow::PAST)
      throw Error(ErrorKind::kWrongState, fmt::format("job {} has ended already, as {}", id, found->state()));
    slurm::cancel_job(id);
    jobs_.forget_queue();
    state_.save({}, {make_event("jobs", fmt::format("{} cancelled job {} of {}", caller, id, found->user()))});
  }

  State& state_;
  StatusBoard& board_;
  JobLister jobs_{JobLister::Sources()};
  Sampler sampler_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_figures_service(State& state, StatusBoard& board, Counters& counters) {
  return std::make_unique<FiguresService>(state, board, counters);
}

}  // namespace hostler::steward
