#include "steward/figures/sampler.h"

#include <malloc.h>

#include "base/log.h"
#include "steward/accounting/goodput.h"

namespace hostler::steward {
namespace {

constexpr Duration kInterval = 5s;
constexpr Duration kOldestIdleQueue = 15s;
constexpr int64_t kGoodputSeconds = 24L * 3600;

std::jthread repeat(std::function<Duration()> task) {
  return std::jthread([task = std::move(task)](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!stop.stop_requested()) {
      Duration rest = kInterval;
      try {
        rest = task();
      } catch (const std::exception& error) {
        log("sampling: {}", error.what());
      }
      never.wait_for(lock, stop, rest, [] { return false; });
    }
  });
}

}  // namespace

Sampler::Sampler(State& state, StatusBoard& board, JobLister& jobs, Counters& counters)
    : state_(state), board_(board), jobs_(jobs), counters_(counters) {
  threads_.push_back(repeat([this] {
    take_sample();
    return kInterval;
  }));
  threads_.push_back(repeat([this] { return count_queue(); }));
  threads_.push_back(repeat([this] { return measure_goodput(); }));
}

std::optional<QueueLengths> Sampler::queue() {
  const std::scoped_lock lock(mutex_);
  return queue_;
}

void Sampler::take_sample() {
  counters_.read();
  const auto posting = board_.next({}, kInterval);
  if (!posting->status.nodes().empty())
    log_.add(sample_of(posting->status, queue().value_or(QueueLengths()), unix_seconds()));
}

Duration Sampler::count_queue() {
  const auto posting = board_.next({}, 0ms);
  std::optional<QueueLengths> lengths;
  if (posting->status.slurm_ready()) {
    const rpc::Sample last = sample_of(posting->status, queue().value_or(QueueLengths()), 0);
    const bool idle = last.running_jobs() + last.waiting_jobs() + last.busy_nodes() + last.starting_nodes() == 0;
    lengths = queue_lengths(jobs_.queue(idle ? kOldestIdleQueue : kInterval - 1s)->rows);
  }
  const std::scoped_lock lock(mutex_);
  queue_ = std::move(lengths);
  return kInterval;
}

Duration Sampler::measure_goodput() {
  const auto posting = board_.next({}, 0ms);
  const auto& nodes = posting->status.nodes();
  const auto start = Clock::now();
  if (std::ranges::any_of(nodes, &rpc::Node::allocated_gpus)) gpus_last_held_ = start;
  const Duration interval = start - gpus_last_held_ < 2min ? 10s : 5min;
  const bool due = goodput_measured_ == Clock::time_point() || start - goodput_measured_ >= interval;
  if (!due || !posting->status.slurm_ready() || std::ranges::none_of(nodes, &rpc::Node::gpus)) return kInterval;

  goodput_measured_ = start;
  const Window day{unix_seconds() - kGoodputSeconds, unix_seconds()};
  auto goodput = goodput_of(slurm::read_job_records(day.since, day.until), read_faults(state_.database(), day), day);
  // The records' memory would otherwise stay with the process, and grow with the day's jobs.
  malloc_trim(0);
  const std::scoped_lock lock(mutex_);
  goodput_ = std::move(goodput);
  // A day of a busy cluster's records is slow to read.
  return std::max(kInterval, std::chrono::ceil<Duration>(50 * (Clock::now() - start)));
}

rpc::SampleList Sampler::samples(const rpc::SamplesRequest& request) {
  return log_.list(request, sample_of(board_.next({}, 0ms)->status, queue().value_or(QueueLengths()), unix_seconds()));
}

rpc::Metrics Sampler::metrics() {
  const auto posting = board_.next({}, 0ms);
  Readings readings{.cluster = posting->book ? posting->book->cluster() : resolved::Cluster::default_instance(),
                    .status = posting->status,
                    .counts = counters_.read()};
  std::unique_lock lock(mutex_);
  readings.queue = queue_;
  readings.goodput = goodput_;
  lock.unlock();
  return metrics_of(readings);
}

}  // namespace hostler::steward
