#include "agent/machine/journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "agent/machine/system_files.h"
#include "base/error.h"
#include "base/machine_layout.h"
#include "base/paths.h"
#include "base/process.h"

namespace hostler::agent {
namespace {

constexpr std::array kListNames{"claimed", "set-aside", "folders",       "blocks",          "accounts",
                                "groups",  "members",   "stopped-units", "installed-units", "packages"};

fs::path aside(const fs::path& path) { return path.string() + ".before-hostler"; }

void move_path(const fs::path& from, const fs::path& to) {
  // An overlay file system cannot rename a folder.
  if (rename(from.c_str(), to.c_str()) != 0) run_checked({.argv = {"mv", "-T", "--", from, to}});
}

bool has(const Strings& entries, const std::string& entry) { return std::ranges::count(entries, entry) > 0; }

}  // namespace

fs::path Journal::file_of(List list) const {
  return at(layout::kPrivate) / "journal" / kListNames.at(static_cast<size_t>(list));
}

Strings Journal::listed(List list) const {
  return split_nonempty(read_file_if_present(file_of(list)).value_or(""), '\n');
}

void Journal::add(List list, const Strings& entries) const { edit(list, entries, {}); }

void Journal::drop(List list, const Strings& entries) const { edit(list, {}, entries); }

void Journal::edit(List list, const Strings& added, const Strings& dropped) const {
  if (added.empty() && dropped.empty()) return;
  const fs::path file = file_of(list);
  fs::create_directories(file.parent_path());
  const Fd lock = open_file(file.parent_path(), O_RDONLY);
  checked(TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)), "lock the journal");
  const Strings before = listed(list);
  Strings after = before;
  after.insert(after.end(), added.begin(), added.end());
  std::set<std::string> seen(dropped.begin(), dropped.end());
  std::erase_if(after, [&](const std::string& entry) { return !seen.insert(entry).second; });
  if (after != before) write_file(file, join(after, "\n") + "\n", {.mode = 0600, .durable = true});
}

bool Journal::is_hostlers(const fs::path& path) const {
  // The state may be older than the machine, as on a disk that has outlived its instance.
  Strings owned{fs::path(layout::kProgram).parent_path(), layout::kState, layout::kLogs, layout::kRun};
  std::ranges::copy(listed(List::kClaimed), std::back_inserter(owned));
  return std::ranges::any_of(owned, [&](const std::string& folder) { return is_within(path, folder); });
}

void Journal::claim(const fs::path& path) const {
  ensure_folder(path.parent_path());
  if (is_hostlers(path)) return;
  const fs::path place = at(path);
  if (is_present(place)) {
    if (is_present(aside(place))) {
      throw Error(ErrorKind::kFailed, fmt::format("cannot set {} aside, because {} exists; remove one of the two",
                                                  path.string(), aside(path).string()));
    }
    add(List::kSetAside, {path});
    move_path(place, aside(place));
  }
  add(List::kClaimed, {path});
}

void Journal::release(const fs::path& path) const {
  const fs::path place = at(path);
  if (has(listed(List::kClaimed), path)) {
    fs::remove_all(place);
    drop(List::kClaimed, {path});
  }
  if (has(listed(List::kSetAside), path)) {
    // What waited in /run is gone after a reboot.
    if (is_present(aside(place))) move_path(aside(place), place);
    drop(List::kSetAside, {path});
  }
}

void Journal::ensure_folder(const fs::path& path, mode_t mode) const {
  if (is_present(at(path))) return;
  ensure_folder(path.parent_path());
  if (!is_hostlers(path)) add(List::kFolders, {path});
  make_folder(at(path), mode);
}

bool Journal::write(const fs::path& path, std::string_view content, mode_t mode,
                    std::optional<AccountIds> owner) const {
  claim(path);
  const fs::path place = at(path);
  struct stat status{};
  if (lstat(place.c_str(), &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & ALLPERMS) == mode &&
      (!owner || status.st_uid == owner->uid) && read_file(place) == content) {
    return false;
  }
  write_file(place, content, {.mode = mode});
  if (owner) checked(lchown(place.c_str(), owner->uid, owner->gid), "hand over " + path.string());
  return true;
}

bool Journal::link(const fs::path& path, const fs::path& target) const {
  claim(path);
  const fs::path place = at(path);
  if (fs::is_symlink(place) && fs::read_symlink(place) == target) return false;
  fs::remove(place);
  fs::create_symlink(target, place);
  return true;
}

bool Journal::set_block(const fs::path& path, std::string_view block) const {
  const auto text = read_file_if_present(at(path));
  if (!text) return write(path, with_block("", block));
  add(List::kBlocks, {path});
  return replace_content(at(path), with_block(*text, block));
}

Strings Journal::restore_files() const {
  Strings failures;
  const auto undo_each = [&](List list, const std::function<void(const fs::path&)>& undo) {
    const Strings paths = listed(list);
    for (const std::string& path : std::views::reverse(paths)) {
      try {
        undo(path);
        drop(list, {path});
      } catch (const std::exception& error) {
        failures.push_back(fmt::format("{}: {}", path, error.what()));
      }
    }
  };
  undo_each(List::kBlocks, [this](const fs::path& path) {
    if (const auto text = read_file_if_present(at(path))) replace_content(at(path), with_block(*text, ""));
  });
  undo_each(List::kClaimed, [this](const fs::path& path) { release(path); });
  // A claim that was cut short is on this list alone.
  if (failures.empty()) undo_each(List::kSetAside, [this](const fs::path& path) { release(path); });
  undo_each(List::kFolders, [this](const fs::path& path) { rmdir(at(path).c_str()); });
  return failures;
}

}  // namespace hostler::agent
