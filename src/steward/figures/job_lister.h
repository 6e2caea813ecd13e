#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "base/time.h"
#include "slurm/job_rows.h"

namespace hostler::steward {

inline constexpr size_t kMostEndedJobs = 50'000;

// Answers every reader from one copy of the queue and one of the ended jobs, so that Slurm's load does not grow with
// their number. A failure is kept as long as an answer would be. Any thread may call it.
class JobLister {
 public:
  struct Sources {
    std::function<slurm::JobRows()> queued = slurm::read_queued_rows;
    std::function<slurm::JobRows(int64_t since, int64_t until)> ended = slurm::read_ended_rows;
    std::function<Clock::time_point()> clock = Clock::now;
  };

  struct Copy {
    slurm::JobRows rows;
    std::string failure;
    Clock::time_point read_at;
    Clock::duration took{};
    // Of ended jobs: how far back they were asked for, and whether reading stopped short of that.
    int hours = 0;
    bool cut = false;
  };

  explicit JobLister(Sources sources) : sources_(std::move(sources)) {}

  // Throws if Slurm does not answer.
  std::shared_ptr<const Copy> queue(Duration oldest);
  // The next reader asks Slurm.
  void forget_queue();
  rpc::JobTable table(const rpc::JobsRequest& request, int64_t now);

 private:
  bool stale(const Copy* copy, Duration oldest) const;
  std::shared_ptr<const Copy> read(const std::function<void(Copy&)>& fill) const;
  std::shared_ptr<const Copy> ended(int hours, int64_t now);

  Sources sources_;
  std::mutex reading_queue_;
  std::shared_ptr<const Copy> queue_;
  std::mutex reading_ended_;
  std::shared_ptr<const Copy> ended_;
};

}  // namespace hostler::steward
