#pragma once

#include <map>
#include <shared_mutex>

#include "director/store.h"
#include "formats/google/versions.h"

namespace hostler::api {

// Clusters as Google's routes write them. Clients poll, and writing JSON takes longer than all else in such a request.
class BodyCache {
 public:
  std::string body(const director::RecordPtr& record, ApiVersion version);

 private:
  std::shared_mutex mutex_;
  // A record never changes, and its key expires when the store has replaced it.
  std::map<std::weak_ptr<const director::Record>, std::map<ApiVersion, std::string>, std::owner_less<>> bodies_;
  size_t sweep_at_ = 0;
};

}  // namespace hostler::api
