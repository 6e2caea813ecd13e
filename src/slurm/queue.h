#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

// The queue as the steward needs it when machines come and go.
namespace hostler::slurm {

struct QueuedJob {
  // Of the job itself, also for an array's task.
  std::string id;
  // Such as PENDING or FAILED. A job stays in the queue for some minutes after its end.
  std::string state;
  Strings partitions;
  // Where it runs or ran or, while it waits, the nodes that it asks for by name.
  Strings nodes;
  int64_t node_count = 1;
  // A batch job that does not say --no-requeue.
  bool may_requeue = false;
  int64_t end_time = 0;
  // 0 for none.
  int64_t time_limit_seconds = 0;
  std::string reason;
  int64_t restarts = 0;
  int64_t start_time = 0;
  // Where its script runs. Empty if it is no batch job.
  std::string batch_host;
  // Its own id, unless it is a later part of a heterogeneous job.
  std::string first_part;
  // What means this job alone in a command, with all of its parts.
  std::string name;
  bool is_heterogeneous = false;

  bool holds_nodes() const;
  // Whether it ran on several nodes, and ended in failure.
  bool failed_across_nodes() const;
};

using Queue = std::vector<QueuedJob>;

// In seconds, from [[DAYS-]HOURS:]MINUTES:SECONDS. A word such as UNLIMITED is 0.
int64_t parse_time_limit(const std::string& text);
// As "STATUS:SIGNAL". Slurm 22.05's squeue prints the status as wait() gave it.
std::string parse_exit_code(const std::string& text);

Queue parse_queue(std::string_view output);
Queue read_queue();

void requeue_jobs(const Strings& names);
void cancel_jobs(const Strings& names);
// Ends the two minutes for which Slurm lets a requeued job rest.
void end_rest(const std::string& name);

}  // namespace hostler::slurm
