#pragma once

#include <algorithm>

#include "proto/resolved.pb.h"

// A cloud takes minutes to make a file system, and a new cluster's machines boot meanwhile.
namespace hostler {

inline bool is_pending(const resolved::Storage& storage) {
  const bool slow = storage.kind() == resolved::Storage::FILESTORE || storage.kind() == resolved::Storage::LUSTRE;
  return slow && !storage.existing() && storage.source().empty();
}

// The steward makes such a cluster's machines, and gives them no orders. The same generation comes again, complete.
inline bool awaits_storage(const resolved::Cluster& cluster) {
  return cluster.provider() == "gce" && std::ranges::any_of(cluster.storage(), is_pending);
}

}  // namespace hostler
