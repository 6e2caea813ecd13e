#include "steward/figures/job_lister.h"

#include <algorithm>
#include <unordered_set>

#include "base/crypto.h"
#include "base/error.h"
#include "base/text.h"

namespace hostler::steward {
namespace {

using Row = rpc::JobRow;

constexpr Duration kOldestQueue = 1500ms;
// The queue keeps a job for some minutes after its end.
constexpr Duration kOldestEnded = 30s;
// Reading takes at most a fifth of the time, however slow Slurm is.
constexpr int kRestPerRead = 4;
constexpr int64_t kHour = 3600;

bool wants(const rpc::JobsRequest& request, Row::Phase phase) {
  return request.phases().empty() || std::ranges::count(request.phases(), phase) > 0;
}

bool matches(const rpc::JobsRequest& request, const Row& row, int64_t now) {
  return wants(request, row.phase()) && (request.user().empty() || row.user() == request.user()) &&
         (request.account().empty() || row.account() == lower(request.account())) &&
         (row.phase() != Row::PAST || row.end_time().seconds() >= now - (request.hours() * kHour));
}

auto rank(const Row& row) {
  const int phase = row.phase() == Row::RUNNING ? 0 : row.phase() == Row::WAITING ? 1 : 2;
  return std::tuple(phase, -row.end_time().seconds(), -parse_int(row.raw_id()).value_or(0));
}

}  // namespace

bool JobLister::stale(const Copy* copy, Duration oldest) const {
  if (copy == nullptr) return true;
  const auto rest = copy->failure.empty() ? kRestPerRead * copy->took : Clock::duration(0);
  return sources_.clock() - copy->read_at >= std::max<Clock::duration>(oldest, rest);
}

std::shared_ptr<const JobLister::Copy> JobLister::read(const std::function<void(Copy&)>& fill) const {
  auto copy = std::make_shared<Copy>();
  const auto start = sources_.clock();
  try {
    fill(*copy);
  } catch (const Error& error) {
    copy->failure = printable(last_lines(trim(error.what()), 1));
  }
  copy->read_at = sources_.clock();
  copy->took = copy->read_at - start;
  return copy;
}

std::shared_ptr<const JobLister::Copy> JobLister::queue(Duration oldest) {
  const std::scoped_lock lock(reading_queue_);
  if (stale(queue_.get(), oldest)) queue_ = read([this](Copy& copy) { copy.rows = sources_.queued(); });
  if (!queue_->failure.empty()) throw Error(ErrorKind::kFailed, "Slurm does not answer: " + queue_->failure);
  return queue_;
}

void JobLister::forget_queue() {
  const std::scoped_lock lock(reading_queue_);
  queue_.reset();
}

std::shared_ptr<const JobLister::Copy> JobLister::ended(int hours, int64_t now) {
  const std::scoped_lock lock(reading_ended_);
  if (!stale(ended_.get(), kOldestEnded) && (ended_->hours >= hours || ended_->cut)) return ended_;
  // sacct takes no limit, so it is asked for ever longer stretches, backwards, until there are enough.
  return ended_ = read([&](Copy& copy) {
           copy.hours = hours;
           int64_t done = 0;
           while (done < hours && copy.rows.size() < kMostEndedJobs) {
             const int64_t next = std::min<int64_t>(hours, std::max<int64_t>(6, 4 * done));
             std::ranges::move(sources_.ended(now - (next * kHour), now - (done * kHour)),
                               std::back_inserter(copy.rows));
             done = next;
           }
           copy.cut = done < hours;
         });
}

rpc::JobTable JobLister::table(const rpc::JobsRequest& request, int64_t now) {
  const auto past = wants(request, Row::PAST) ? ended(request.hours(), now) : std::make_shared<const Copy>();
  const auto queued = queue(kOldestQueue);

  // The queue knows better: it may have taken a job back that the records show as ended.
  std::unordered_set<std::string_view> ids;
  std::unordered_set<std::string_view> raw_ids;
  std::vector<std::pair<decltype(rank(Row())), const Row*>> chosen;
  for (const Copy* copy : {queued.get(), past.get()}) {
    for (const Row& row : copy->rows) {
      const bool is_new = ids.insert(row.id()).second && raw_ids.insert(row.raw_id()).second;
      if (is_new && matches(request, row, now)) chosen.emplace_back(rank(row), &row);
    }
  }
  std::ranges::sort(chosen);

  rpc::JobTable table;
  table.set_truncated(past->cut || std::ssize(chosen) > request.limit());
  chosen.resize(std::min<size_t>(chosen.size(), request.limit()));
  for (const auto& [order, row] : chosen) *table.add_jobs() = *row;
  if (!past->failure.empty()) table.set_problem("the accounting records cannot be read: " + past->failure);
  table.set_version(fingerprint(table.SerializeAsString()));
  if (table.version() == request.known_version()) {
    table.clear_jobs();
    table.set_unchanged(true);
  }
  return table;
}

}  // namespace hostler::steward
