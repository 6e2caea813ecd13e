#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "base/machine_settings.h"
#include "base/text.h"

namespace hostler::agent {

// All that hostler has made or replaced on a real machine, so that it can be undone. It is on the disk, and several
// threads and processes may use it at once. Paths are given as the machine has them, and lie below `root`.
class Journal {
 public:
  enum class List {
    // Paths that are hostler's, with all that is in them.
    kClaimed,
    // Those of them where something else was before.
    kSetAside,
    // Folders that were missing. They go only if they are empty.
    kFolders,
    // Files of the machine's that have a marked block.
    kBlocks,
    kAccounts,
    kGroups,
    // GROUP:USER
    kMembers,
    // Units that ran until hostler stopped them, and units that came with a package that it installed.
    kStoppedUnits,
    kInstalledUnits,
    kPackages,
  };

  explicit Journal(fs::path root = "/") : root_(std::move(root)) {}

  fs::path at(const fs::path& path) const { return root_ / path.relative_path(); }

  // In the order that they were added.
  Strings listed(List list) const;
  void add(List list, const Strings& entries) const;
  void drop(List list, const Strings& entries) const;

  // Makes the path hostler's. What is there waits beside it, as PATH.before-hostler.
  void claim(const fs::path& path) const;
  // Removes what is at a claimed path, and brings back what was there.
  void release(const fs::path& path) const;
  // A folder that exists is left as it is.
  void ensure_folder(const fs::path& path, mode_t mode = 0755) const;

  // These claim the path, or mark a block in it, and return whether they changed anything.
  bool write(const fs::path& path, std::string_view content, mode_t mode = 0644,
             std::optional<AccountIds> owner = {}) const;
  bool link(const fs::path& path, const fs::path& target) const;
  bool set_block(const fs::path& path, std::string_view block) const;

  // Undoes all blocks, claims and folders. Returns what could not be undone.
  Strings restore_files() const;

 private:
  fs::path file_of(List list) const;
  void edit(List list, const Strings& added, const Strings& dropped) const;
  bool is_hostlers(const fs::path& path) const;

  fs::path root_;
};

}  // namespace hostler::agent
