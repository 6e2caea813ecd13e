#pragma once

#include <set>
#include <string>
#include <string_view>

#include "steward/node_keeper.h"

namespace hostler::steward {

// The jobs of which slurmctld's log says, since its last start, that their node refused them as ended already.
std::set<std::string> jobs_refused_as_ended(std::string_view log);

// A slurmctld that crashed starts again the jobs whose start it had not saved, under ids that their nodes still know.
// A node refuses such a launch, and Slurm blames the node or the job, though neither is at fault. This undoes that.
class RefusedLaunches {
 public:
  RefusedLaunches(State& state, NodeKeeper& keeper);

  // `crash` names slurmctld's last end, and is empty if that was no crash. Returns whether anything was undone.
  bool mend(const std::string& crash, const slurm::NodeStates& nodes);

 private:
  bool is_soon_after_crash(int64_t time) const;
  std::string mark(const std::string& subject) const { return crash_ + " " + subject; }
  void note_undone(const std::string& subject);
  bool undrain_nodes(const slurm::NodeStates& nodes);
  bool requeue_jobs();

  State& state_;
  NodeKeeper& keeper_;
  std::string crash_;
  // When slurmctld came back from it.
  int64_t restart_ = 0;
  bool has_read_queue_ = false;
  // Each node and job gets one more try for each crash, as a real fault looks the same.
  std::set<std::string> undone_;
};

}  // namespace hostler::steward
