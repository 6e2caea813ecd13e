#include "agent/machine/claimed_files.h"

#include <unistd.h>

#include <map>
#include <set>

#include "base/error.h"

namespace hostler::agent {

void claim_files(const rpc::Orders& orders, const Journal& journal) {
  std::map<uint32_t, std::optional<AccountIds>> owners;
  for (const rpc::Account& account : orders.accounts()) owners[account.uid()] = {account.uid(), account.gid()};
  for (const rpc::Folder& folder : orders.folders()) {
    journal.claim(folder.path());
    const fs::path place = journal.at(folder.path());
    make_folder(place, folder.mode());
    if (const auto owner = owners[folder.owner()]) {
      checked(chown(place.c_str(), owner->uid, owner->gid), "hand over " + folder.path());
    }
  }
  std::set<fs::path> ordered;
  for (const rpc::File& file : orders.files()) {
    ordered.insert(journal.at(file.path()));
    if (file.block()) {
      journal.set_block(file.path(), file.content());
    } else {
      journal.write(file.path(), file.content(), file.mode(), owners[file.owner()]);
    }
  }
  for (const rpc::Folder& folder : orders.folders()) {
    if (!folder.exclusive()) continue;
    for (const auto& entry : fs::directory_iterator(journal.at(folder.path()))) {
      if (!ordered.contains(entry.path())) fs::remove_all(entry.path());
    }
  }
}

void link_slurm_configuration(const fs::path& program, const Journal& journal) {
  const fs::path ours = "/etc/slurm";
  const fs::path prefix = program.parent_path().parent_path();
  if (prefix == "/usr" || prefix == "/") return;
  // The first is the default of Slurm's `configure`, and the second is what most who build it choose.
  for (const fs::path& folder : {prefix / "etc", prefix / "etc/slurm"}) {
    std::error_code missing;
    if (fs::equivalent(journal.at(folder), journal.at(ours), missing)) continue;
    for (const char* name : {"slurm.conf", "slurmdbd.conf", "gres.conf", "cgroup.conf", "slurm.key"}) {
      journal.link(folder / name, ours / name);
    }
    // The build's own list of plugins stays in force.
    if (!fs::exists(journal.at(folder / "plugstack.conf")) && fs::exists(journal.at(ours / "plugstack.conf"))) {
      journal.link(folder / "plugstack.conf", ours / "plugstack.conf");
    }
  }
}

}  // namespace hostler::agent
