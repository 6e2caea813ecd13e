#include "api/google/body_cache.h"

#include "api/google/views.h"
#include "formats/google/request.h"

namespace hostler::api {

std::string BodyCache::body(const director::RecordPtr& record, ApiVersion version) {
  {
    const std::shared_lock lock(mutex_);
    const auto found = bodies_.find(record);
    if (found != bodies_.end() && found->second.contains(version)) return found->second.at(version);
  }
  std::string written = write_google_body(google_cluster(*record), version);
  const std::scoped_lock lock(mutex_);
  if (bodies_.size() >= sweep_at_) {
    std::erase_if(bodies_, [](const auto& entry) { return entry.first.expired(); });
    sweep_at_ = 2 * bodies_.size();
  }
  return bodies_[record][version] = std::move(written);
}

}  // namespace hostler::api
