#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

// Edits files that are the machine's own.
namespace hostler::agent {

// The text with `block` between hostler's two marks, where the marks are or else at the start. An empty block leaves
// no marks, and so gives back the text as it was.
std::string with_block(std::string_view text, std::string_view block);

// Keeps the file's mode, owner, group and SELinux label, and follows a link. Returns whether the content differed.
bool replace_content(const fs::path& path, std::string_view content);

// Counts a link whose target is missing.
bool is_present(const fs::path& path);

}  // namespace hostler::agent
