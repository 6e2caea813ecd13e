#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "proto/steward.pb.h"

// Reads the queue. No field that users write freely, such as a job's name, is asked for.
namespace hostler::slurm {

// The lines of squeue, as ID|USER|STATE|PARTITIONS|NODES|REQUIRED NODES|NODE COUNT.
rpc::JobList parse_jobs(std::string_view output);
rpc::JobList read_jobs();

struct JobDetail {
  std::string id;
  // Such as PENDING.
  std::string state;
  std::string user;
  std::string account;
  std::string qos;
  std::string partition;
  std::string nodes;
  // What it has or asks for: "cpu=2,mem=1G,node=1,gres/gpu=2".
  std::string tres;
  std::string time_limit;
  // When it started or is expected to; 0 if unknown.
  int64_t start_time = 0;
  std::string dependency;
  // "STATUS:SIGNAL", once it has ended.
  std::string exit_code;
  // Differs from `id` for an array's task or a heterogeneous job's part.
  std::string own_id;
  std::string reason;
};

// From the queue or else the accounting records.
std::optional<JobDetail> read_job(const std::string& id);

}  // namespace hostler::slurm
