#include "steward/figures/sample_log.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/json.h"

namespace hostler::steward {
namespace {

using google::protobuf::FieldDescriptor;

constexpr int64_t kHour = 3600;
constexpr int64_t kDay = 24 * kHour;
constexpr int64_t kKept = 400 * kDay;
constexpr int64_t kShortestStep = 5;
// A sample that goes on holding is written again so often. After twice as long a silence, the cluster was off.
constexpr int64_t kHeartbeat = 60;

struct Tier {
  int64_t age;
  int64_t step;
};
constexpr std::array<Tier, 3> kTiers{{{14 * kDay, 3 * kHour}, {2 * kDay, 900}, {3 * kHour, 120}}};

int64_t start_of(const rpc::StoredSample& row) { return row.sample().time().seconds(); }

// Of each figure, weighted by time.
class Mean {
 public:
  void add(const rpc::Sample& sample, int64_t since, int64_t until) {
    if (until <= since) return;
    since_ = std::min(since_, since);
    const auto seconds = static_cast<double>(until - since);
    const auto* reflection = rpc::Sample::GetReflection();
    for (int i = 0; i < rpc::Sample::descriptor()->field_count(); ++i) {
      const FieldDescriptor* field = rpc::Sample::descriptor()->field(i);
      if (field->type() != FieldDescriptor::TYPE_DOUBLE) continue;
      if (field->has_presence() && !reflection->HasField(sample, field)) continue;
      sums_[field].first += reflection->GetDouble(sample, field) * seconds;
      sums_[field].second += seconds;
    }
  }

  bool empty() const { return sums_.empty(); }

  rpc::Sample value() const {
    rpc::Sample sample;
    sample.mutable_time()->set_seconds(since_);
    for (const auto& [field, sum] : sums_)
      rpc::Sample::GetReflection()->SetDouble(&sample, field, std::round(1000 * sum.first / sum.second) / 1000);
    return sample;
  }

 private:
  int64_t since_ = INT64_MAX;
  std::map<const FieldDescriptor*, std::pair<double, double>> sums_;
};

bool same_figures(rpc::Sample a, const rpc::Sample& b) {
  *a.mutable_time() = b.time();
  return same_message(a, b);
}

// The end of the step whose rows this one is merged with; 0 while it is too young.
int64_t merges_until(const rpc::StoredSample& row, int64_t now) {
  for (const Tier& tier : kTiers) {
    const int64_t end = ((start_of(row) / tier.step) + 1) * tier.step;
    if (end <= now - tier.age) return end;
  }
  return 0;
}

}  // namespace

SampleLog::SampleLog(Database& database) : database_(database) {
  for (const Strings& row : database_.query("SELECT sample FROM samples ORDER BY seconds"))
    rows_.push_back(from_json<rpc::StoredSample>(row[0]));
}

void SampleLog::store(const rpc::StoredSample& row) {
  database_.query("INSERT OR REPLACE INTO samples VALUES (?, ?)", start_of(row), to_json(row));
}

void SampleLog::add(const rpc::Sample& sample) {
  const int64_t now = sample.time().seconds();
  const std::scoped_lock lock(mutex_);
  const bool recent = !rows_.empty() && now >= rows_.back().until() && now - rows_.back().until() <= 2 * kHeartbeat;
  const bool holds = recent && same_figures(rows_.back().sample(), sample);
  if (holds) rows_.back().set_until(now);
  if (holds && now - stored_at_ < kHeartbeat) return;

  database_.transaction([&] {
    if (!holds) {
      // The clock may have been set back.
      while (!rows_.empty() && start_of(rows_.back()) >= now) rows_.pop_back();
      database_.query("DELETE FROM samples WHERE seconds >= ?", now);
      if (!rows_.empty() && now - rows_.back().until() <= 2 * kHeartbeat) {
        rows_.back().set_until(now);
        store(rows_.back());
      }
      *rows_.emplace_back().mutable_sample() = sample;
      rows_.back().set_until(now);
    }
    store(rows_.back());
    if (std::abs(now - thinned_at_) >= kHour) thin(now);
  });
  stored_at_ = now;
}

void SampleLog::thin(int64_t now) {
  Rows kept;
  auto row = std::ranges::lower_bound(rows_, now - kKept, {}, &rpc::StoredSample::until);
  database_.query("DELETE FROM samples WHERE seconds < ?", start_of(*row));
  while (row != rows_.end()) {
    const int64_t end = merges_until(*row, now);
    const auto next = std::find_if(row + 1, rows_.end(), [&](const auto& later) { return later.until() > end; });
    rpc::StoredSample& merged = kept.emplace_back(*row);
    if (next != row + 1) {
      Mean mean;
      // The last sample before a stop has no length.
      for (auto one = row; one != next; ++one)
        mean.add(one->sample(), start_of(*one), std::max(one->until(), start_of(*one) + 1));
      *merged.mutable_sample() = mean.value();
      merged.set_until((next - 1)->until());
      database_.query("DELETE FROM samples WHERE seconds BETWEEN ? AND ?", start_of(*row), start_of(*(next - 1)));
      store(merged);
    }
    row = next;
  }
  rows_ = std::move(kept);
  thinned_at_ = now;
}

rpc::SampleList SampleLog::list(const rpc::SamplesRequest& request, const rpc::Sample& present) {
  const int64_t now = present.time().seconds();
  const int64_t most_steps = std::max(0, request.points() - 1);
  const int64_t step = std::max(kShortestStep, ((request.seconds() - 1) / std::max<int64_t>(1, most_steps)) + 1);
  const int64_t steps = std::min(most_steps, ((request.seconds() - 1) / step) + 1);

  rpc::SampleList list;
  list.set_step_seconds(static_cast<int>(step));
  const std::scoped_lock lock(mutex_);
  // Steps start at multiples of their length, so that a graph's points stay where they are.
  for (int64_t since = ((now / step) - steps + 1) * step; since < now; since += step) {
    const int64_t until = std::min(now, since + step);
    Mean mean;
    for (auto row = std::ranges::upper_bound(rows_, since, {}, &rpc::StoredSample::until);
         row != rows_.end() && start_of(*row) < until; ++row) {
      mean.add(row->sample(), std::max(since, start_of(*row)), std::min(until, row->until()));
    }
    if (!mean.empty()) *list.add_samples() = mean.value();
  }
  *list.add_samples() = present;
  return list;
}

}  // namespace hostler::steward
