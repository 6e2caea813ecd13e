#include "agent/machine/system_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace hostler::agent {
namespace {

constexpr std::string_view kOpening = "# BEGIN hostler: changes up to its END are lost";
constexpr std::string_view kClosing = "# END hostler";

void copy_label(const fs::path& from, const fs::path& to) {
  constexpr const char* kLabel = "security.selinux";
  std::array<char, 256> label{};
  const ssize_t size = getxattr(from.c_str(), kLabel, label.data(), label.size());
  if (size > 0) setxattr(to.c_str(), kLabel, label.data(), size, 0);
}

}  // namespace

std::string with_block(std::string_view text, std::string_view block) {
  const std::string marked =
      block.empty() ? "" : fmt::format("{}\n{}{}{}\n", kOpening, block, block.ends_with('\n') ? "" : "\n", kClosing);
  const size_t start = text.find(kOpening);
  if (start == std::string_view::npos) return marked + std::string(text);
  // Where somebody has removed the closing mark, the lines that follow may be theirs.
  const size_t closing = text.find(kClosing, start);
  const size_t line_end = text.find('\n', closing == std::string_view::npos ? start : closing);
  return fmt::format("{}{}{}", text.substr(0, start), marked,
                     line_end == std::string_view::npos ? "" : text.substr(line_end + 1));
}

bool replace_content(const fs::path& path, std::string_view content) {
  const fs::path file = fs::canonical(path);
  if (read_file(file) == content) return false;
  const std::string action = "write " + file.string();
  struct stat status{};
  checked(stat(file.c_str(), &status), action);
  const fs::path draft = file.string() + ".hostler-draft";
  write_file(draft, content, {.mode = 0600, .durable = true});
  checked(chown(draft.c_str(), status.st_uid, status.st_gid), action);
  checked(chmod(draft.c_str(), status.st_mode & ALLPERMS), action);
  copy_label(file, draft);
  if (rename(draft.c_str(), file.c_str()) == 0) return true;
  // A file that is a mount point, as a container's /etc/hosts is, can only be written in place.
  fs::remove(draft);
  write_all(open_file(file, O_WRONLY | O_TRUNC).get(), content);
  return true;
}

bool is_present(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

}  // namespace hostler::agent
