#pragma once

#include <string>

#include "base/error.h"
#include "formats/gcloud/flag_spec.h"

// For tests.
namespace hostler::gcloud {

// Each word is --FLAG=VALUE, or a switch.
inline GivenFlags typed_flags(const Strings& words) {
  GivenFlags flags;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos) {
      flags.switches[word] = true;
    } else {
      flags.values[word.substr(0, equals)].push_back(word.substr(equals + 1));
    }
  }
  return flags;
}

// The cluster "lab" of the project "p".
inline FlagSpec created_by(const Strings& words, const std::string& location = {}) {
  return created(typed_flags(words), {"p", location, "lab"}, "");
}

// As ID:PATH.
template <typename Group>
Strings mounts_of(const Group& group) {
  Strings mounts;
  for (const model::StorageConfig& mount : group.storage_configs())
    mounts.push_back(mount.id() + ":" + mount.local_mount());
  return mounts;
}

}  // namespace hostler::gcloud
