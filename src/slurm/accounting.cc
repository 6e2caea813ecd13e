#include "slurm/accounting.h"

#include "base/process.h"

namespace hostler::slurm {

void ensure_administrator(const std::string& login) {
  const std::string level(
      trim(run_checked({.argv = {"sacctmgr", "-nP", "show", "user", "name=" + login, "format=AdminLevel"}})));
  if (level == "Administrator") return;
  run_checked({.argv = level.empty() ? Strings{"sacctmgr", "-i", "add", "user", "name=" + login, "account=root",
                                               "adminlevel=Administrator"}
                                     : Strings{"sacctmgr", "-i", "modify", "user", "where", "name=" + login, "set",
                                               "adminlevel=Administrator"}});
}

}  // namespace hostler::slurm
