#pragma once

#include <map>
#include <optional>

#include "proto/figures.pb.h"
#include "proto/steward.pb.h"
#include "slurm/job_rows.h"
#include "steward/counters.h"

// Turns what the steward sees into a sample, and into metrics. Pure.
namespace hostler::steward {

struct QueueLength {
  int64_t running = 0;
  int64_t waiting = 0;
};

// By partition. A job that waits in several counts in the first, and each task of an array counts.
using QueueLengths = std::map<std::string, QueueLength>;
QueueLengths queue_lengths(const slurm::JobRows& queue);

rpc::Sample sample_of(const rpc::ClusterStatus& status, const QueueLengths& queue, int64_t now);

struct Readings {
  const resolved::Cluster& cluster;
  const rpc::ClusterStatus& status;
  // Absent while Slurm does not answer.
  std::optional<QueueLengths> queue;
  Counters::Counts counts;
  std::optional<rpc::Goodput> goodput;
};

// A histogram's buckets are in rising order.
rpc::Metrics metrics_of(const Readings& readings);

}  // namespace hostler::steward
