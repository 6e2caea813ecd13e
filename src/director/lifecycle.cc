#include "director/lifecycle.h"

#include <fmt/core.h>

#include "director/node_text.h"
#include "director/steward_client.h"
#include "slurm/config.h"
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

class BringUp {
 public:
  BringUp(stored::Cluster record, Provider& provider, Store& store, Progress& progress)
      : record_(std::move(record)), provider_(provider), store_(store), progress_(progress) {}

  void run() {
    std::vector<Progress::Task> tasks{{"network", "Network", [this] { provider_.create_network(); }}};
    for (const resolved::Storage& storage : cluster_.storage()) {
      tasks.push_back({"storage/" + storage.id(), "Storage " + storage.id(),
                       [this, &storage] { provider_.create_storage(storage); }});
    }
    tasks.push_back({"controller", "Controller", [this] { start_controller(); }});
    tasks.push_back({"slurm", "Slurm", [this] { await_slurm(); }});
    tasks.push_back(
        {"login", cluster_.login().static_count() == 1 ? "Login node" : "Login nodes", [this] { await_login(); }});
    if (!record_.dropped_storage().empty())
      tasks.push_back({"drop-storage", "Dropped storage", [this] { drop_storage(); }});
    progress_.perform(tasks);
  }

 private:
  void start_controller() {
    rpc::MachineRequest request;
    request.set_name(controller_name(cluster_));
    request.set_role(rpc::CONTROLLER);
    request.set_address(machine_address(0));
    *request.mutable_mounts() = machine_mounts(cluster_.controller());
    provider_.create_machine(request);
    try {
      steward_.apply(cluster_);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kTransient) throw;
      throw Error(error.kind(), fmt::format("{}. The controller last said:\n{}", error.what(),
                                            indent(last_lines(provider_.read_console(request.name()), 8), "    ")));
    }
  }

  void await(std::chrono::seconds limit, const Awaited& awaited) {
    const auto deadline = Clock::now() + limit;
    for (rpc::ClusterStatus status = steward_.status();; status = steward_.status(status.version())) {
      if (!status.problem().empty())
        throw Error(ErrorKind::kFailed, status.problem(), "Mend the cause and deploy again.");
      const std::string detail = status.nodes().empty() ? "starting the steward" : awaited(status);
      if (detail.empty()) return;
      progress_.report(detail);
      if (Clock::now() > deadline) {
        throw Error(ErrorKind::kFailed, fmt::format("after {}, still: {}", format_duration(limit.count()), detail),
                    fmt::format("See `hostler logs {}`.", cluster_.name()));
      }
    }
  }

  void await_slurm() {
    await(std::chrono::seconds(slurm::boot_limit_seconds(cluster_.controller())),
          [this](const rpc::ClusterStatus& status) {
            const rpc::Node& controller = status.nodes(0);
            if (status.generation() != cluster_.generation()) return std::string("draining what goes");
            // An update's settings were tried before it was accepted. A new cluster had no controller to try them on.
            const bool reached_slurm = status.slurm_ready() || controller.awaited_daemon().starts_with("slurm");
            if (reached_slurm && cluster_.generation() == 1 && !std::exchange(settings_tried_, true))
              steward_.check(cluster_);
            throw_if_failed(controller, cluster_.name());
            if (controller.state() != rpc::Node::ACTIVE) return controller.state_message();
            return std::string(status.slurm_ready() ? "" : "configuring");
          });
  }

  void await_login() {
    // The steward's own limit, which names the cause, comes first.
    await(std::chrono::seconds(slurm::boot_limit_seconds(cluster_.login())) + 1min,
          [this](const rpc::ClusterStatus& status) {
            std::string detail;
            for (const rpc::Node& node : status.nodes()) {
              if (node.role() != rpc::LOGIN) continue;
              if (node.state() == rpc::Node::ACTIVE && !node.outdated()) return std::string();
              throw_if_failed(node, cluster_.name());
              if (detail.empty()) detail = node.state_message();
            }
            return detail;
          });
  }

  void drop_storage() {
    // A job may run for long, and a later deploy overtakes this one.
    await(std::chrono::days(365), [this](const rpc::ClusterStatus& status) {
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
  StewardClient steward_{provider_.steward_socket(), 10s};
};

}  // namespace

void bring_up(stored::Cluster cluster, Provider& provider, Store& store, Progress& progress) {
  BringUp(std::move(cluster), provider, store, progress).run();
}

void tear_down(Provider& provider, Progress& progress) {
  progress.perform({{"destroy", "Machines and storage", [&] {
                       for (const std::string& note : provider.destroy(progress.now().keep_storage()))
                         progress.add_note(note);
                     }}});
}

}  // namespace hostler::director
