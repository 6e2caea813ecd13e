#pragma once

#include <string>

#include "base/files.h"
#include "base/text.h"
#include "providers/provider.h"

// local.image: a root folder that a cluster's machines start from, instead of this machine's /usr.
namespace hostler::local {

// The image's links are followed as its machines would follow them, and never lead out of it.
bool image_has_program(const fs::path& image, const std::string& program);

// Throws kInvalid unless the folder is a root for this kind of processor, whose files `root_id` owns.
void require_root_folder(const fs::path& image, uid_t root_id);
// The same for the id that the caller's clusters have as root.
void require_root_folder(const fs::path& image);

// Throws kInvalid unless the cluster's image has all that its machines run.
Survey survey_image(const resolved::Cluster& cluster, bool is_new);

// The lines of a passwd or group file without the ids that hostler gives out.
std::string system_entries(std::string_view text);

}  // namespace hostler::local
