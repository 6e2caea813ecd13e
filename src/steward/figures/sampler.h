#pragma once

#include <thread>

#include "steward/figures/job_lister.h"
#include "steward/figures/readings.h"
#include "steward/figures/sample_log.h"
#include "steward/state.h"
#include "steward/status_board.h"

namespace hostler::steward {

// Takes the samples and stores the counters, on threads of its own, so that no reader waits for Slurm.
class Sampler {
 public:
  Sampler(State& state, StatusBoard& board, JobLister& jobs, Counters& counters);

  rpc::SampleList samples(const rpc::SamplesRequest& request);
  rpc::Metrics metrics();

 private:
  void take_sample();
  // These return how long to rest.
  Duration count_queue();
  Duration measure_goodput();
  std::optional<QueueLengths> queue();

  State& state_;
  StatusBoard& board_;
  JobLister& jobs_;
  Counters& counters_;
  SampleLog log_{state_.database()};
  Clock::time_point gpus_last_held_ = Clock::now();
  Clock::time_point goodput_measured_;

  std::mutex mutex_;
  std::optional<QueueLengths> queue_;
  std::optional<rpc::Goodput> goodput_;

  std::vector<std::jthread> threads_;
};

}  // namespace hostler::steward
