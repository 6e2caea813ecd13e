#include "agent/ordered_files.h"

#include <sys/stat.h>

#include <set>

#include "base/files.h"

namespace hostler::agent {
namespace {

bool is_as_ordered(const rpc::File& file) {
  struct stat status{};
  return lstat(file.path().c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         (status.st_mode & ALLPERMS) == file.mode() && status.st_uid == file.owner() &&
         read_file(file.path()) == file.content();
}

}  // namespace

void apply_files(const rpc::Orders& orders) {
  for (const rpc::Folder& folder : orders.folders()) make_folder(folder.path(), folder.mode(), folder.owner());
  std::set<fs::path> ordered;
  for (const rpc::File& file : orders.files()) {
    ordered.insert(file.path());
    if (!is_as_ordered(file)) write_file(file.path(), file.content(), {.mode = file.mode(), .owner = file.owner()});
  }
  for (const rpc::Folder& folder : orders.folders()) {
    if (!folder.exclusive()) continue;
    for (const auto& entry : fs::directory_iterator(folder.path())) {
      if (!ordered.contains(entry.path())) fs::remove_all(entry.path());
    }
  }
}

}  // namespace hostler::agent
