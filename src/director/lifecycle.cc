#include "director/lifecycle.h"

#include <fmt/core.h>

#include "director/backup_file.h"
#include "director/node_text.h"
#include "director/steward_client.h"
#include "director/windows.h"
#include "slurm/config.h"
#include "slurm/daemon_names.h"
#include "spec/machines.h"
#include "spec/script_advice.h"

namespace hostler::director {
namespace {

// What is still awaited, or nothing once the wait is over.
using Awaited = std::function<std::string(const rpc::ClusterStatus&)>;

void throw_if_failed(const rpc::Node& node, const std::string& cluster) {
  if (node.state() != rpc::Node::FAILED) return;
  throw Error(ErrorKind::kFailed, describe_failure(node),
              fmt::format("See `hostler logs {} --node {}`. Mend the cause and deploy again, or `hostler delete {}`.",
                          cluster, node.name(), cluster) +
                  script_advice(node.state_message()));
}

void await_status(const StewardClient& steward, const std::string& cluster, const Report& report,
                  std::chrono::seconds limit, const Awaited& awaited) {
  const auto deadline = Clock::now() + limit;
  for (rpc::ClusterStatus status = steward.status();; status = steward.status(status.version())) {
    const std::string detail = awaited(status);
    if (detail.empty()) return;
    report(detail);
    if (Clock::now() > deadline) {
      throw Error(ErrorKind::kFailed, fmt::format("after {}, still: {}", format_duration(limit.count()), detail),
                  fmt::format("See `hostler logs {}`.", cluster));
    }
  }
}

class BringUp {
 public:
  BringUp(stored::Cluster record, const std::shared_ptr<Provider>& provider, Store& store, Progress& progress)
      : record_(std::move(record)), provider_(*provider), store_(store), progress_(progress), steward_(provider, 10s) {}

  std::vector<Step> steps() {
    std::vector<Step> steps =
        provider_.steps({.apply = [this](const resolved::Cluster& cluster) { apply(cluster); },
                         .enrol = [this](const std::string& host) { return steward_.enrol(host); },
                         .status = [this] { return steward_.informed_status(1min); }});
    steps.push_back({"slurm", "Slurm", {kControllerStep}, [this](const Report& report) { await_slurm(report); }});
    const auto add_last = [&](const char* id, const char* title, void (BringUp::*perform)(const Report&)) {
      Step last{id, title, {}, [this, perform](const Report& report) { (this->*perform)(report); }};
      for (const Step& step : steps) last.after.push_back(step.id);
      steps.push_back(std::move(last));
    };
    add_last("login", cluster_.login().static_count() == 1 ? "Login node" : "Login nodes", &BringUp::await_login);
    if (!record_.dropped_hosts().empty()) add_last("drop-hosts", "Dropped hosts", &BringUp::drop_hosts);
    if (!record_.dropped_storage().empty()) add_last("drop-storage", "Dropped storage", &BringUp::drop_storage);
    return steps;
  }

 private:
  void apply(const resolved::Cluster& cluster) {
    try {
      const api::Operation operation = progress_.now();
      if (!operation.backup_file().empty()) send_backup(steward_, operation.backup_file(), operation.id());
      steward_.apply(cluster);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kTransient) throw;
      throw Error(error.kind(), fmt::format("{}. The controller last said:\n{}", error.what(),
                                            indent(last_lines(provider_.controller_console(), 8), "    ")));
    }
  }

  void await(const Report& report, std::chrono::seconds limit, const Awaited& awaited) {
    await_status(steward_, cluster_.name(), report, limit, [&](const rpc::ClusterStatus& status) {
      if (!status.problem().empty())
        throw Error(ErrorKind::kFailed, status.problem(), "Mend the cause and deploy again.");
      return status.nodes().empty() ? "starting the steward" : awaited(status);
    });
  }

  void await_slurm(const Report& report) {
    deposit_record(steward_, record_);
    await(report, std::chrono::seconds(slurm::boot_limit_seconds(cluster_.controller())),
          [this](const rpc::ClusterStatus& status) {
            const rpc::Node& controller = status.nodes(0);
            waits_until_ = status.update_waits_until();
            if (status.generation() != cluster_.generation() && !status.has_update_waits_until())
              return std::string("draining what goes");
            // An update's settings were tried before it was accepted. A new cluster had no controller to try them on.
            const bool reached_slurm = status.slurm_ready() || slurm::is_daemon(controller.awaited_daemon());
            if (reached_slurm && cluster_.generation() == 1 && !std::exchange(settings_tried_, true))
              steward_.check(cluster_);
            throw_if_failed(controller, cluster_.name());
            if (controller.state() != rpc::Node::ACTIVE) return controller.state_message();
            return std::string(status.slurm_ready() ? "" : "configuring");
          });
    if (waits_until_.seconds() != 0) progress_.add_note(window_note(waits_until_));
  }

  void await_login(const Report& report) {
    // The steward's own limit, which names the cause, comes first.
    await(report, std::chrono::seconds(slurm::boot_limit_seconds(cluster_.login())) + 1min,
          [this](const rpc::ClusterStatus& status) {
            std::string detail;
            for (const rpc::Node& node : status.nodes()) {
              if (!has_role(node, rpc::LOGIN) || is_silent(node)) continue;
              // A host that also computes takes logins while an update waits for its jobs.
              const bool settled = !node.outdated() || has_role(node, rpc::COMPUTE);
              if (node.state() == rpc::Node::ACTIVE && settled) return std::string();
              throw_if_failed(node, cluster_.name());
              if (detail.empty()) detail = node.state_message();
            }
            return detail;
          });
  }

  // Each goes as soon as its own jobs have ended. One that cannot be reached is tried again by the next deploy.
  void drop_hosts(const Report& report) {
    std::vector<resolved::Host> waiting(record_.dropped_hosts().begin(), record_.dropped_hosts().end());
    await(report, std::chrono::days(365), [&](const rpc::ClusterStatus& status) {
      if (status.has_update_waits_until()) return window_wait_text(status.update_waits_until());
      std::erase_if(waiting, [&](const resolved::Host& host) {
        if (std::ranges::count(status.nodes(), host.name(), &rpc::Node::name) > 0) return false;
        release(host);
        return true;
      });
      return waiting.empty() ? std::string() : fmt::format("waiting for the jobs on {}", waiting.front().name());
    });
  }

  void release(const resolved::Host& host) {
    try {
      provider_.release_host(host);
    } catch (const Error& error) {
      return progress_.add_note(
          fmt::format("{} has left the cluster, and still has hostler's files: {}. The next deploy tries again.",
                      host.name(), error.what()));
    }
    store_.edit_cluster(cluster_.uid(), [&](stored::Cluster& now) {
      auto& hosts = *now.mutable_dropped_hosts();
      hosts.erase(std::ranges::remove(hosts, host.name(), &resolved::Host::name).begin(), hosts.end());
    });
  }

  void drop_storage(const Report& report) {
    // A job may run for long, and a later deploy overtakes this one.
    await(report, std::chrono::days(365), [this](const rpc::ClusterStatus& status) {
      if (status.has_update_waits_until()) return window_wait_text(status.update_waits_until());
      if (status.generation() < cluster_.generation()) return std::string("draining what goes");
      for (const rpc::Node& node : status.nodes()) {
        if (!node.dynamic()) throw_if_failed(node, cluster_.name());
      }
      const auto count = std::ranges::count_if(status.nodes(), &rpc::Node::outdated);
      return count == 0 ? std::string() : fmt::format("waiting for {} that may mount it", counted(count, "node"));
    });
    for (const resolved::Storage& storage : record_.dropped_storage()) provider_.delete_storage(storage);
    // An update that waits for its turn may have dropped more.
    store_.edit_cluster(cluster_.uid(), [&](stored::Cluster& now) {
      if (now.resolved().generation() == cluster_.generation()) now.clear_dropped_storage();
    });
  }

  stored::Cluster record_;
  const resolved::Cluster& cluster_ = record_.resolved();
  Provider& provider_;
  Store& store_;
  Progress& progress_;
  bool settings_tried_ = false;
  google::protobuf::Timestamp waits_until_;
  StewardClient steward_;
};

}  // namespace

void bring_up(stored::Cluster cluster, const std::shared_ptr<Provider>& provider, Store& store, Progress& progress) {
  BringUp bring_up(std::move(cluster), provider, store, progress);
  progress.perform(bring_up.steps());
}

void shut_down(const stored::Cluster& cluster, const std::shared_ptr<Provider>& provider, Progress& progress) {
  const auto park = [&](const Report& report) {
    // An earlier director got that far.
    if (provider->controller_is_off()) return;
    const StewardClient steward(provider, 10s);
    steward.park();
    await_status(steward, cluster.resolved().name(), report, 30min, [](const rpc::ClusterStatus& status) {
      return status.has_parking() ? status.parking() : "waiting for the steward";
    });
  };
  const bool owns_machines = !is_of_hosts(cluster.resolved());
  std::vector<Step> steps{{"park", owns_machines ? "Jobs and nodes" : "Jobs and Slurm", {}, park}};
  if (owns_machines) {
    steps.push_back({kControllerStep, "Controller", {"park"}, [&](const Report& report) {
                       provider->switch_off_controller(report);
                     }});
  }
  progress.perform(steps);
}

void tear_down(const stored::Cluster& cluster, Provider& provider, Progress& progress) {
  const DestroyRequest request{progress.now().keep_storage(),
                               progress.now().forget_unreachable(),
                               {cluster.dropped_hosts().begin(), cluster.dropped_hosts().end()}};
  progress.perform(
      {{"destroy", is_of_hosts(cluster.resolved()) ? "Hosts" : "Machines and storage", {}, [&](const Report& report) {
          for (const std::string& note : provider.destroy(request, report)) progress.add_note(note);
        }}});
}

}  // namespace hostler::director
