#pragma once

#include <mutex>
#include <vector>

#include "proto/figures.pb.h"
#include "store/database.h"

namespace hostler::steward {

// The cluster's samples. Equal ones in a row are stored as one, and old ones are merged. Any thread may call it.
class SampleLog {
 public:
  explicit SampleLog(Database& database);

  // It holds from its time until the next.
  void add(const rpc::Sample& sample);
  // Means over the steps up to `present`'s time, and then `present` itself.
  rpc::SampleList list(const rpc::SamplesRequest& request, const rpc::Sample& present);

 private:
  using Rows = std::vector<rpc::StoredSample>;

  void store(const rpc::StoredSample& row);
  void thin(int64_t now);

  Database& database_;
  std::mutex mutex_;
  // In order of time, and without overlap.
  Rows rows_;
  int64_t stored_at_ = 0;
  int64_t thinned_at_ = 0;
};

}  // namespace hostler::steward
