#pragma once

#include <string>

#include "base/files.h"
#include "base/text.h"

// The scratch disks of a Compute Engine instance.
namespace hostler::agent {

// Whole disks, from a folder such as /dev/disk/by-id.
Strings find_local_ssds(const fs::path& folder);

// Stripes them if there are several, and makes a file system unless they have one. Returns the device to mount, or
// nothing if there are none.
std::string prepare_local_ssds(const std::string& fs_type);

}  // namespace hostler::agent
