#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "burn_in/burn_in.h"
#include "cli/check_text.h"
#include "cli/output.h"
#include "cli/ssh_options.h"
#include "cli/watch.h"
#include "spec/machines.h"

namespace hostler::cli {
namespace {

using api::CheckedNode;

volatile std::sig_atomic_t interrupted = 0;

// A second signal ends the program. The login node cleans up then too, but nothing waits for it.
extern "C" void note_interruption(int number) {
  interrupted = 1;
  static_cast<void>(signal(number, SIG_DFL));
}

class ShownProgress : public burn_in::Progress {
 public:
  void begin(const std::string& title) override {
    display_ = StepDisplay();
    step_.Clear();
    step_.set_title(title);
    step_.set_state(api::Step::IN_PROGRESS);
    start_ = Clock::now();
    redraw();
  }
  void update(const std::string& detail) override { step_.set_detail(detail); }
  void end(const std::string& detail, bool well) override {
    if (step_.state() != api::Step::IN_PROGRESS) return;
    step_.set_detail(detail);
    step_.set_seconds(seconds_since(start_));
    step_.set_state(well ? api::Step::DONE : api::Step::FAILED);
    display_.show({step_});
  }
  void redraw() {
    if (step_.state() == api::Step::IN_PROGRESS) display_.show({step_});
  }

 private:
  StepDisplay display_;
  api::Step step_;
  Clock::time_point start_;
};

int64_t limit_seconds(const Options& options) { return options.timeout_seconds > 0 ? options.timeout_seconds : 1800; }

burn_in::Settings settings_of(const Options& options, const resolved::Cluster& cluster) {
  const CheckFlags& flags = options.check;
  burn_in::Settings settings{.test = {.nccl_path = flags.nccl_path, .simulated = !has_real_machines(cluster)},
                             .limits = {.least_bandwidth = flags.least_bandwidth},
                             .may_start = flags.start_nodes,
                             .deadline = Clock::now() + std::chrono::seconds(limit_seconds(options))};
  if (flags.test == "mpi") settings.test.kind = burn_in::TestKind::kMpi;
  if (flags.test == "nccl" || !flags.nccl_path.empty()) settings.test.kind = burn_in::TestKind::kNccl;
  const int usual_percent = settings.test.simulated ? 20 : 70;
  settings.limits.share = (flags.threshold_percent > 0 ? flags.threshold_percent : usual_percent) / 100.0;
  return settings;
}

Command ssh_to_login_node(const Client& client, const std::string& cluster) {
  Command ssh{.argv = ssh_command(client, cluster, "", "", {"-o", "BatchMode yes", "-o", "ServerAliveInterval 15"}),
              .env = {"SHELL=/bin/sh"}};
  // The commands that ssh calls back need the token, and the cloud's variables.
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("SHELL=")) ssh.env.emplace_back(*entry);
  }
  return ssh;
}

burn_in::NodesByName read_nodes(const Client& client, const std::string& cluster) {
  const auto list = client.get<api::NodeList>(cluster_path(cluster, "nodes"));
  burn_in::NodesByName nodes;
  for (const rpc::Node& node : list.nodes()) nodes[node.name()] = node;
  return nodes;
}

void add_problem(api::CheckReport& report, const Error& error) {
  report.add_problems(error.what() + (error.hint().empty() ? "" : "\n" + error.hint()));
}

api::CheckReport run_check(const Client& client, const Options& options, const std::vector<burn_in::Share>& shares,
                           const burn_in::Settings& settings) {
  ShownProgress progress;
  const auto tick = [&] {
    if (interrupted != 0) throw Error(ErrorKind::kCancelled, "the check was interrupted");
    if (Clock::now() > settings.deadline) {
      throw Error(ErrorKind::kCancelled, "the check did not end within " + format_duration(limit_seconds(options)),
                  "Give it a longer --timeout, or fewer --nodes.");
    }
    progress.redraw();
  };
  const Command ssh = ssh_to_login_node(client, options.cluster);
  for (const int number : {SIGINT, SIGTERM}) static_cast<void>(std::signal(number, note_interruption));
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  burn_in::LoginShell shell(ssh, burn_in::slurm_prelude(), tick);
  api::CheckReport report;
  for (const burn_in::Share& share : shares) {
    try {
      check_share(share, settings, shell, [&] { return read_nodes(client, options.cluster); }, progress, report);
    } catch (const Error& error) {
      progress.end("", false);
      add_problem(report, error);
      // Other kinds are not this partition's alone.
      if (error.kind() != ErrorKind::kFailed) break;
    }
  }
  return report;
}

// A node that is out of service already is the repair's, which would leave it alone after this drain.
void drain_blamed(const Client& client, const std::string& cluster, api::CheckReport& report) {
  burn_in::NodesByName nodes = read_nodes(client, cluster);
  for (CheckedNode& node : *report.mutable_nodes()) {
    const rpc::Node& known = nodes[node.name()];
    const auto is = [&](const char* state) { return std::ranges::count(known.slurm_states(), state) > 0; };
    const bool takes_jobs = known.state() == rpc::Node::ACTIVE && !is("DRAIN") && !is("DOWN");
    const bool blamed = node.verdict() == CheckedNode::SLOW || node.verdict() == CheckedNode::FAILING;
    if (!blamed && (node.verdict() != CheckedNode::UNHEALTHY || !takes_jobs)) continue;
    rpc::NodeAction action;
    action.set_kind(rpc::NodeAction::DRAIN);
    action.add_nodes(node.name());
    constexpr size_t kLongestCause = 150;
    action.set_reason(fmt::format("burn-in, {}: {}", lower(CheckedNode::Verdict_Name(node.verdict())),
                                  printable(replace_all(node.message(), "\"", "'").substr(0, kLongestCause))));
    client.send({.method = "POST", .path = cluster_path(cluster, "node-actions"), .body = to_json(action)});
    node.set_drained(true);
  }
}

}  // namespace

int check(const Options& options) {
  if (options.check.test == "mpi" && !options.check.nccl_path.empty())
    throw Error(ErrorKind::kInvalid, "--nccl-path does not go with --test mpi");
  const Client client(options);
  const resolved::Cluster cluster =
      client.get<api::Cluster>(cluster_path(options.cluster), {{"storedOnly", "true"}}).resolved();
  const auto shares = burn_in::choose_nodes(cluster, options.check.partition, options.check.nodes);
  if (shares.empty()) throw Error(ErrorKind::kFailed, "there is no compute node to check");

  api::CheckReport report = run_check(client, options, shares, settings_of(options, cluster));
  if (options.check.drain && interrupted == 0) {
    try {
      drain_blamed(client, options.cluster, report);
    } catch (const Error& error) {
      add_problem(report, Error(error.kind(), fmt::format("cannot drain: {}", error.what()), error.hint()));
    }
  }
  const bool found = std::ranges::any_of(report.nodes(), is_finding);
  if (!found && report.problems().empty() && report.partitions().empty())
    report.add_problems("no node was free to be tested");

  if (!print_structured(report, options.format)) fmt::print("{}", check_text(report));
  static_cast<void>(std::fflush(stdout));
  for (const std::string& problem : report.problems()) remark("error: " + problem);
  return found || !report.problems().empty() ? 1 : 0;
}

}  // namespace hostler::cli
