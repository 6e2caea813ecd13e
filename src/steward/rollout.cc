#include "steward/rollout.h"

#include <fmt/core.h>

#include "base/json.h"
#include "slurm/controller.h"
#include "slurm/daemon_names.h"
#include "slurm/jobs.h"
#include "spec/pending_storage.h"
#include "spec/windows.h"
#include "steward/holds.h"
#include "steward/node_plan.h"

namespace hostler::steward {
namespace {

bool has_holds(const resolved::Cluster& cluster) {
  return !cluster.held_nodes().empty() || !cluster.held_partitions().empty();
}

resolved::Cluster without_holds(resolved::Cluster cluster) {
  cluster.clear_held_nodes();
  cluster.clear_held_partitions();
  return cluster;
}

bool has_failed(const rpc::AgentReport* report) {
  return report != nullptr && report->phase() == rpc::AgentReport::FAILED;
}

}  // namespace

void Rollout::take_up_wanted() {
  wanted_ = state_.cluster(State::kWanted);
  problem_.clear();
  if (!wanted_) return;
  if (!book_) activate(state_.cluster(State::kActive).value_or(*wanted_), "started with");
  judge_wanted();
  if (const int64_t until = waits_until(); until != 0) {
    state_.save({}, {make_event("steward", fmt::format("generation {} waits for the maintenance window at {}",
                                                       wanted_->generation(), format_time(until)))});
  }
}

void Rollout::judge_wanted() {
  const resolved::Cluster& active = book_->cluster();
  disruptive_ = !wanted_->maintenance_windows().empty() && active.generation() != wanted_->generation() &&
                is_disruptive(active, *wanted_);
}

int64_t Rollout::waits_until() const {
  return disruptive_ && problem_.empty() ? next_window(*wanted_, unix_seconds()) : 0;
}

void Rollout::activate(resolved::Cluster cluster, const std::string& why) {
  Strings names;
  for (const MachineSlot& slot : machine_slots(cluster)) names.push_back(slot.name);
  LoginIds login_ids = allocate_login_ids(state_, cluster);
  const slurm::Installation installation =
      book_ ? book_->installation()
            : slurm::with_preferred_auth(slurm::probe_installation(), cluster.prefer_slurm_auth());
  jobs_.adapt_to(installation);
  const auto book = std::make_shared<const OrderBook>(OrderBook::Inputs{
      std::move(cluster), state_.allocate("address", names, 0), secrets_, installation, std::move(login_ids)});
  state_.save_cluster(State::kActive, book->cluster());
  // No daemon has started then.
  const bool waited = book_ && awaits_storage(book_->cluster());
  if (waited) storage_wait_end_ = unix_seconds();
  const bool restart = book_ && !waited && book_->slurm_revision() != book->slurm_revision();
  if (restart) phase_ = Phase::kStoppingController;
  phase_start_ = Clock::now();
  book_ = book;
  judge_wanted();
  state_.save({}, {make_event("steward", fmt::format("{} generation {}{}", why, book->cluster().generation(),
                                                     restart ? ", and restarts Slurm's daemons" : ""))});
}

int64_t Rollout::storage_wait_time() const {
  return awaits_storage(book_->cluster()) ? unix_seconds() + 1 : storage_wait_end_;
}

bool Rollout::advance(const View& seen) {
  if (awaits_storage(book_->cluster())) {
    if (!wanted_ || same_message(*wanted_, book_->cluster())) return false;
    activate(*wanted_, awaits_storage(*wanted_) ? "gave up the nodes of" : "has the storage of");
    return true;
  }
  if (phase_ != Phase::kSteady) return advance_phase(seen);
  if (seen.slurm != nullptr) fallback_.reset();
  if (roll_back(seen)) return true;
  if (!wanted_ || !problem_.empty()) return false;
  if (take_up_programs(wanted_->cloud())) return true;
  if (waits_until() == 0) return approach(*wanted_, seen);
  // The update before it goes on to its end.
  return has_holds(book_->cluster()) && approach(without_holds(book_->cluster()), seen);
}

// A deploy by another hostler brings its own, with no new generation.
bool Rollout::take_up_programs(const resolved::Cloud& wanted) {
  const auto& present = book_->cluster().cloud().programs();
  const auto is_another = [&](const auto& entry) {
    return present.contains(entry.first) && present.at(entry.first).sha256() != entry.second.sha256();
  };
  if (std::none_of(wanted.programs().begin(), wanted.programs().end(), is_another)) return false;
  resolved::Cluster next = book_->cluster();
  for (const auto& [architecture, program] : wanted.programs())
    (*next.mutable_cloud()->mutable_programs())[architecture] = program;
  activate(std::move(next), "has another hostler for");
  return true;
}

bool Rollout::advance_phase(const View& seen) {
  // A node that is silent must not keep slurmctld away.
  const bool done = phase_ == Phase::kStoppingController ? seen.controller != nullptr
                                                         : seen.nodes_reported || Clock::now() - phase_start_ > 20s;
  if (!done) return false;
  phase_ = phase_ == Phase::kStoppingController ? Phase::kRestartingNodes : Phase::kSteady;
  phase_start_ = Clock::now();
  return true;
}

bool Rollout::roll_back(const View& seen) {
  if (!fallback_ || !has_failed(seen.controller) || !slurm::is_daemon(seen.controller->daemon())) return false;
  problem_ = fmt::format("generation {} was undone, because {}\n{}", book_->cluster().generation(),
                         seen.controller->message(), indent(seen.controller->output(), "    | "));
  resolved::Cluster previous = std::move(*fallback_);
  fallback_.reset();
  activate(std::move(previous), "went back to");
  return true;
}

void Rollout::drain_what_leaves(const resolved::Cluster& wanted, const slurm::NodeStates& nodes) const {
  Strings names = leaving_nodes(book_->cluster(), wanted);
  std::erase_if(names, [&](const std::string& name) {
    const auto node = nodes.find(name);
    return node == nodes.end() || (wanted.no_drain() ? !node->second.has_jobs() : node->second.is("DRAIN"));
  });
  // Slurm requeues the jobs of a node that is down, but ends those of one that has vanished.
  if (!names.empty() && wanted.no_drain()) jobs_.set_down(names, our_reason(kUpdateReason));
  if (!names.empty() && !wanted.no_drain()) slurm::update_nodes(names, "DRAIN", our_reason(kUpdateReason));
  if (book_->cluster().generation() == wanted.generation()) return;
  for (const std::string& id : leaving_partitions(book_->cluster(), wanted)) slurm::close_partition(id);
}

bool Rollout::approach(const resolved::Cluster& wanted, const View& seen) {
  const auto book = book_;
  const resolved::Cluster& active = book->cluster();
  const bool is_new = active.generation() != wanted.generation();
  if (!is_new && !has_holds(active)) return false;
  const bool something_leaves = !leaving_nodes(active, wanted).empty() || !leaving_partitions(active, wanted).empty();
  // Without Slurm the jobs are unknown. A controller that has failed may need this very update.
  if (seen.slurm == nullptr && something_leaves && !has_failed(seen.controller)) return false;
  rpc::JobList jobs;
  if (seen.slurm != nullptr && something_leaves) {
    drain_what_leaves(wanted, *seen.slurm);
    jobs = slurm::read_jobs();
  }
  resolved::Cluster next = with_holds(active, wanted, jobs);
  // Each release of held nodes restarts Slurm's daemons, so all but the last are gathered for a minute.
  if (!is_new && (same_message(next, active) || (has_holds(next) && Clock::now() - phase_start_ < 1min))) return false;
  if (seen.slurm != nullptr) fallback_ = active;
  activate(std::move(next), is_new ? "took up" : "released what jobs held from before");
  return true;
}

}  // namespace hostler::steward
