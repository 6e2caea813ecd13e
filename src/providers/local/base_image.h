#pragma once

#include "base/files.h"
#include "base/text.h"

namespace hostler::local {

// The host's top-level folders that every sandbox sees read-only.
Strings system_folders();

// Makes the root folder that all of a cluster's sandboxes start from. Of the host's /etc it takes only what
// the programs in /usr need to run, and none of the host's accounts, keys or services.
void build_base_image(const fs::path& root, bool internet);

// Makes the few files that lie over those of an image: its accounts and its name resolution.
void build_image_cover(const fs::path& root, const fs::path& image, bool internet);

}  // namespace hostler::local
