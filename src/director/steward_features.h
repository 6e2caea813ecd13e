#pragma once

#include <string_view>

#include "proto/steward.pb.h"

// What a cluster lacks while an older hostler's steward runs it.
namespace hostler::director {

struct StewardFeature {
  // The first kStewardEdition that has it.
  int edition;
  // Follows "it has no".
  std::string_view name;

  bool is_in(const rpc::ClusterStatus& status) const { return status.edition() >= edition; }
};

namespace features {

inline constexpr StewardFeature kBackups{3, "backups"};
inline constexpr StewardFeature kCancelling{3, "way to cancel a job"};
inline constexpr StewardFeature kDrills{3, "drills"};
inline constexpr StewardFeature kFaults{3, "history of faults"};
inline constexpr StewardFeature kJobs{3, "list of jobs"};
inline constexpr StewardFeature kMetrics{3, "metrics"};
inline constexpr StewardFeature kNodeActions{3, "actions on nodes"};
inline constexpr StewardFeature kSamples{3, "samples"};
inline constexpr StewardFeature kStopping{3, "way to stop"};
inline constexpr StewardFeature kTopology{3, "topology"};
inline constexpr StewardFeature kWindows{3, "maintenance windows"};

}  // namespace features
}  // namespace hostler::director
