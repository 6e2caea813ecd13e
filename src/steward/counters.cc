#include "steward/counters.h"

#include "base/json.h"
#include "proto/figures.pb.h"
#include "steward/figures/metric_names.h"
#include "steward/state.h"

namespace hostler::steward {
namespace {

constexpr const char* kSetting = "counters";

}  // namespace

Counters::Counters(State& state) : state_(state) {
  const auto stored = from_json<rpc::Metrics>(state.value(kSetting).value_or("{}"));
  for (const rpc::Metrics::Series& series : stored.series()) {
    counts_[{series.name(), series.labels().at("set"), series.labels().at("other")}] = series.value();
  }
  stored_ = counts_;
}

void Counters::add(const Key& key, double amount) {
  const std::scoped_lock lock(mutex_);
  counts_[key] += amount;
}

void Counters::count_repair(const std::string& node_set, const std::string& action) {
  add({kRepairs, node_set, action}, 1);
}

void Counters::count_fault(const std::string& node_set, const std::string& kind) { add({kFaults, node_set, kind}, 1); }

void Counters::count_provider_error(const std::string& node_set, ErrorKind kind) {
  add({kProviderErrors, node_set, provider_error_label(kind)}, 1);
}

void Counters::count_boot(const std::string& node_set, const rpc::MachineRecord& record, int64_t now) {
  const int64_t since = std::max(record.create_time(), record.start_time());
  if (since == 0 || since < record.repair().stage_time()) return;
  const int64_t seconds = std::max<int64_t>(0, now - since);
  const std::scoped_lock lock(mutex_);
  for (const int bound : kBootBounds) {
    if (seconds <= bound) counts_[{kBootBuckets, node_set, std::to_string(bound)}] += 1;
  }
  counts_[{kBootCount, node_set, ""}] += 1;
  counts_[{kBootSum, node_set, ""}] += static_cast<double>(seconds);
}

Counters::Counts Counters::read() {
  const std::scoped_lock storing(storing_);
  std::unique_lock lock(mutex_);
  Counts counts = counts_;
  lock.unlock();
  if (counts == stored_) return counts;
  rpc::Metrics metrics;
  for (const auto& [key, value] : counts) {
    rpc::Metrics::Series& series = *metrics.add_series();
    series.set_name(std::get<0>(key));
    (*series.mutable_labels())["set"] = std::get<1>(key);
    (*series.mutable_labels())["other"] = std::get<2>(key);
    series.set_value(value);
  }
  state_.set_value(kSetting, to_json(metrics));
  return stored_ = std::move(counts);
}

}  // namespace hostler::steward
