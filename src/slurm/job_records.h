#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

// Reads what jobs were given, through sacct.
namespace hostler::slurm {

// One run of a job: a requeued job has several.
struct JobRecord {
  std::string user;
  std::string account;
  int64_t start = 0;
  // INT64_MAX while it runs.
  int64_t end = 0;
  Strings nodes;
  // Summed over its nodes.
  double cpus = 0;
  double memory_mib = 0;
  double gpus = 0;
  // Of the job itself, also for an array's task.
  std::string id;
  // Such as COMPLETED or NODE_FAIL.
  std::string state;
};

// Jobs that never started are left out.
std::vector<JobRecord> parse_job_records(std::string_view output);
// Those that ran at some time between the two.
std::vector<JobRecord> read_job_records(int64_t since, int64_t until);

}  // namespace hostler::slurm
