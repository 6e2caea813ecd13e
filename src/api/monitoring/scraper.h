#pragma once

#include <future>
#include <map>
#include <mutex>

#include "director/store.h"
#include "providers/provider.h"

namespace hostler::api {

struct ClusterMetrics;

// Asks the stewards for their metrics, all at once. One that hangs is not asked again until it has let go.
class Scraper {
 public:
  explicit Scraper(ProviderSite site) : site_(std::move(site)) {}

  // In Prometheus's format, within a few seconds whatever the stewards do. It starts no stopped cluster.
  std::string scrape(const std::vector<director::RecordPtr>& records);

 private:
  // Null if the steward does not answer.
  using Answer = std::shared_future<std::shared_ptr<const ClusterMetrics>>;

  Answer ask(const director::RecordPtr& record);

  ProviderSite site_;
  std::mutex mutex_;
  // By the clusters' uids.
  std::map<std::string, Answer> asked_;
};

}  // namespace hostler::api
