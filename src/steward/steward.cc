#include "steward/steward.h"

#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "base/machine_layout.h"
#include "base/machine_settings.h"
#include "base/program_watch.h"
#include "net/crash_points.h"
#include "net/rpc.h"
#include "proto/agent.grpc.pb.h"
#include "proto/steward.grpc.pb.h"
#include "slurm/daemon_names.h"
#include "slurm/jobs.h"
#include "slurm/trial.h"
#include "steward/credentials.h"
#include "steward/figures/service.h"
#include "steward/health/node_actions.h"
#include "steward/hooks.h"
#include "steward/loop.h"
#include "steward/node_logs.h"
#include "steward/recovery/archive.h"
#include "steward/recovery/service.h"
#include "steward/why.h"

namespace hostler::steward {
namespace {

using google::protobuf::Empty;
using grpc::ServerContext;
using grpc::Status;

class AgentService : public rpc::AgentHub::Service {
 public:
  explicit AgentService(AgentHub& hub) : hub_(hub) {}

  Status AwaitOrders(ServerContext* context, const rpc::AwaitOrdersRequest* request,
                     rpc::AwaitOrdersReply* reply) override {
    return answer([&] { *reply = hub_.await_orders(peer_name(*context), request->known_version()); });
  }

  Status Report(ServerContext* context, const rpc::AgentReport* report, Empty*) override {
    return answer([&] { hub_.take_report(peer_name(*context), *report); });
  }

  Status SendLog(ServerContext* context, const rpc::LogReply* reply, Empty*) override {
    return answer([&] { hub_.take_log(peer_name(*context), *reply); });
  }

 private:
  AgentHub& hub_;
};

class DirectorService : public rpc::Steward::Service {
 public:
  DirectorService(Loop& loop, StatusBoard& board, State& state, AgentHub& hub, Fleet& fleet,
                  const CredentialIssuer& issuer)
      : loop_(loop), board_(board), state_(state), hub_(hub), fleet_(fleet), issuer_(issuer) {}

  Status Apply(ServerContext*, const resolved::Cluster* cluster, Empty*) override {
    return answer([&] {
      // That wakes the agent, which starts the other one. The director asks again.
      if (program_.was_replaced()) _exit(0);
      loop_.apply(*cluster);
    });
  }

  Status Park(ServerContext*, const Empty*, Empty*) override {
    return answer([&] { loop_.park(); });
  }

  Status Check(ServerContext*, const resolved::Cluster* cluster, Empty*) override {
    return answer([&] { check(*cluster); });
  }

  Status GetActive(ServerContext*, const Empty*, resolved::Cluster* reply) override {
    return answer([&] { *reply = state_.cluster(State::kActive).value_or(resolved::Cluster()); });
  }

  Status ListJobs(ServerContext*, const Empty*, rpc::JobList* reply) override {
    return answer([&] {
      board_.require_slurm();
      *reply = slurm::read_jobs();
    });
  }

  Status Why(ServerContext*, const rpc::WhyRequest* request, rpc::Explanation* reply) override {
    return answer([&] {
      loop_.refresh();
      *reply = why(request->subject(), *board_.next({}, 5s), hub_, state_);
    });
  }

  Status GetStatus(ServerContext*, const rpc::StatusRequest* request, rpc::ClusterStatus* reply) override {
    return answer([&] {
      if (request->fresh()) loop_.refresh();
      *reply = board_.next(request->known_version(), 500ms)->status;
      // Not in the posting: until its first pass has ended, this steward would pass for an older one.
      reply->set_edition(kStewardEdition);
    });
  }

  Status ListEvents(ServerContext*, const rpc::EventsRequest* request, rpc::EventList* reply) override {
    return answer([&] { *reply = state_.events(*request); });
  }

  Status ReadLogs(ServerContext*, const rpc::LogsRequest* request, rpc::LogList* reply) override {
    return answer([&] { *reply = read_node_logs(*request, *board_.next({}, 5s), hub_, fleet_); });
  }

  Status GetUsage(ServerContext*, const rpc::UsageRequest* request, rpc::Usage* reply) override {
    return answer([&] {
      board_.require_slurm();
      *reply = loop_.accountant().usage(*request);
    });
  }

  Status ActOnNodes(ServerContext*, const rpc::NodeAction* action, rpc::NodeActionReply* reply) override {
    return answer([&] {
      loop_.refresh();
      *reply = act_on_nodes(*action, *board_.next({}, 5s), loop_, fleet_);
    });
  }

  Status ListFaults(ServerContext*, const rpc::FaultsRequest* request, rpc::FaultHistory* reply) override {
    return answer([&] { *reply = fault_history(*request, *board_.next({}, 5s), state_); });
  }

  Status Enrol(ServerContext*, const rpc::Enrolment* request, rpc::Enrolment* reply) override {
    return answer([&] {
      reply->set_name(request->name());
      reply->set_credentials(issuer_.for_machine(loop_.hosts().enrol(request->name())));
    });
  }

 private:
  // The trial needs the accounts and the authentication daemon that the first generation brings.
  void check(const resolved::Cluster& cluster) const {
    check_stated_uids(state_, cluster);
    if (!slurm::has_settings(cluster)) return;
    const bool prepared = poll_until(10s, [this] {
      const auto posting = board_.next({}, 0ms);
      if (posting->status.nodes().empty()) return false;
      const rpc::Node& controller = posting->status.nodes(0);
      return controller.state() == rpc::Node::ACTIVE || slurm::is_daemon(controller.awaited_daemon());
    });
    if (!prepared) throw Error(ErrorKind::kFailed, "the controller is not running Slurm");
    slurm::try_settings(cluster, slurm::with_preferred_auth(slurm::probe_installation(), cluster.prefer_slurm_auth()));
  }

  Loop& loop_;
  StatusBoard& board_;
  State& state_;
  AgentHub& hub_;
  Fleet& fleet_;
  const CredentialIssuer& issuer_;
  ProgramWatch program_;
};

// The director forwards this socket over SSH, as the link's user.
std::unique_ptr<grpc::Server> serve_link(const std::string& link_user, const std::vector<grpc::Service*>& services) {
  const AccountIds owner = link_user.empty() ? AccountIds() : account_ids(link_user);
  // Closed until the socket has its owner.
  const fs::path folder = fs::path(layout::kLinkSocket).parent_path();
  make_folder(folder, 0700);
  auto server = serve_unix(layout::kLinkSocket, services);
  checked(chown(layout::kLinkSocket, owner.uid, owner.gid), "hand over the steward's socket");
  checked(chmod(layout::kLinkSocket, 0600), "close the steward's socket to others");
  make_folder(folder, 0711);
  return server;
}

}  // namespace

void run_steward() {
  offer_crash_points(fs::path(layout::kStewardSocket).parent_path());
  const fs::path folder = fs::path(layout::kState) / "steward";
  make_folder(folder, 0700);
  const bool restores = restore_own_database(folder / "steward.db");
  State state(folder / "steward.db");
  const rpc::Secrets secrets = state.secrets();
  const auto fleet = make_fleet();
  Doorbell doorbell;
  StatusBoard board;
  AgentHub hub([&] { doorbell.ring(); });
  Loop loop(state, secrets, *fleet, hub, board, doorbell);
  if (restores) {
    // Slurm waits for its restored files.
    loop.recess().begin_at_once();
    std::thread([&] { restore_slurm(loop.recess()); }).detach();
  }

  const CredentialIssuer issuer(secrets);
  AgentService agent_service(hub);
  const auto agent_server =
      serve_tls(agent_hub_listening_address(), {secrets.authority_certificate(), issuer.for_steward()}, agent_service);
  if (!fs::exists(layout::kCredentials)) {
    write_file(layout::kCredentials, issuer.for_machine(secrets.controller_identity()), {.mode = 0600});
  }
  DirectorService director_service(loop, board, state, hub, *fleet, issuer);
  const auto settings = machine_settings();
  const auto figures_service = make_figures_service(state, board, loop.counters());
  const auto recovery_service = make_recovery_service(state, loop.recess());
  const std::vector<grpc::Service*> services{&director_service, figures_service.get(), recovery_service.get()};
  const auto director_server =
      settings ? serve_link(settings->link_user(), services) : serve_unix(layout::kStewardSocket, services);
  std::thread([&] { serve_hooks(board, doorbell); }).detach();
  loop.run();
}

}  // namespace hostler::steward
