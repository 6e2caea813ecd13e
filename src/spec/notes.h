#pragma once

#include "base/text.h"
#include "proto/model.pb.h"
#include "proto/resolved.pb.h"

namespace hostler {

inline constexpr const char* kCloudSettingsNote = "these settings have no effect on the local provider: ";

// A line for each assumption that resolving made, and for each kind of setting that has no effect.
Strings notes_on(const model::Cluster& spec, const resolved::Cluster& cluster, bool scripts_skipped);

}  // namespace hostler
