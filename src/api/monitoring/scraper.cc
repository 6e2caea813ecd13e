#include "api/monitoring/scraper.h"

#include <thread>

#include "api/monitoring/exposition.h"
#include "base/caller.h"
#include "director/steward_call.h"
#include "director/steward_features.h"
#include "proto/figures.grpc.pb.h"

namespace hostler::api {
namespace {

// Prometheus waits for ten seconds.
constexpr Duration kPatience = 4s;

std::shared_ptr<const ClusterMetrics> fetch(const director::Record& record, const ProviderSite& site) {
  try {
    const director::StewardClient steward(make_provider(record.cluster.resolved(), site), 0ms);
    auto answer = std::make_shared<ClusterMetrics>(ClusterMetrics{record.ref()});
    try {
      answer->metrics = steward.ask(&rpc::Figures::Stub::GetMetrics, google::protobuf::Empty(), kPatience);
    } catch (const Error& error) {
      // The steward of an older hostler has no metrics, and is up.
      if (error.kind() == ErrorKind::kTransient || director::features::kMetrics.is_in(steward.status())) throw;
    }
    return answer;
  } catch (const std::exception&) {
    return nullptr;
  }
}

void add_flag(rpc::Metrics& metrics, const char* name, bool value) {
  rpc::Metrics::Series& series = *metrics.add_series();
  series.set_name(name);
  series.set_value(value ? 1 : 0);
}

}  // namespace

Scraper::Answer Scraper::ask(const director::RecordPtr& record) {
  Answer& answer = asked_[record->uid()];
  if (answer.valid()) return answer;
  std::packaged_task task([record, site = site_, caller = current_caller()] {
    const CallerScope scope(caller);
    return fetch(*record, site);
  });
  answer = task.get_future();
  std::thread(std::move(task)).detach();
  return answer;
}

std::string Scraper::scrape(const std::vector<director::RecordPtr>& records) {
  const auto deadline = Clock::now() + kPatience;
  std::vector<Answer> answers;
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(asked_, [](const auto& entry) { return entry.second.wait_for(0s) == std::future_status::ready; });
    for (const director::RecordPtr& record : records) answers.push_back(ask(record));
  }
  std::vector<ClusterMetrics> clusters;
  for (size_t i = 0; i < records.size(); ++i) {
    const auto answer = answers[i].wait_until(deadline) == std::future_status::ready ? answers[i].get() : nullptr;
    ClusterMetrics& cluster = clusters.emplace_back(answer ? *answer : ClusterMetrics{records[i]->ref()});
    add_flag(cluster.metrics, "hostler_cluster_up", answer != nullptr);
    add_flag(cluster.metrics, "hostler_cluster_changing", records[i]->busy);
  }
  return exposition(clusters);
}

}  // namespace hostler::api
