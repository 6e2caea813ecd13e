#include "agent/machine/packages.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/process.h"

namespace hostler::agent {
namespace {

constexpr Duration kAptLimit = 40min;

struct Need {
  bool applies;
  // Any one of them will do.
  Strings programs;
  std::string package;
};

RunResult apt_get(const Strings& arguments) {
  Command command{.argv = {"apt-get", "--yes", "--quiet", "-o", "DPkg::Lock::Timeout=600", "-o",
                           "Dpkg::Options::=--force-confdef", "-o", "Dpkg::Options::=--force-confold"},
                  // Ubuntu's needrestart would restart the machine's other services.
                  .env = {"DEBIAN_FRONTEND=noninteractive", "NEEDRESTART_SUSPEND=1", "LC_ALL=C"},
                  .timeout = kAptLimit};
  for (const char* name : {"http_proxy", "https_proxy", "no_proxy"}) {
    if (const char* value = getenv(name)) command.env.push_back(fmt::format("{}={}", name, value));
  }
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  return run(command);
}

// Services that dpkg enables, and that would go on to start at each boot.
Strings present_units() {
  Strings present;
  for (const char* unit : {"slurmctld.service", "slurmd.service", "slurmdbd.service", "sackd.service", "munge.service",
                           "nfs-server.service", "nfs-blkmap.service", "fsidd.service", "nfs-client.target",
                           "rpcbind.service", "rpcbind.socket"}) {
    if (fs::exists(fs::path("/lib/systemd/system") / unit)) present.emplace_back(unit);
  }
  return present;
}

bool apt_offers(const std::string& package) {
  // Asking is to leave no cache behind.
  const std::string policy =
      run({.argv = {"apt-cache", "-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache=", "policy", package},
           .timeout = 5min})
          .out;
  return policy.find("Candidate: ") != std::string::npos && policy.find("Candidate: (none)") == std::string::npos;
}

}  // namespace

std::optional<fs::path> find_system_program(std::string_view name) {
  if (auto found = find_program(name)) return found;
  const fs::path hidden = fs::path("/usr/libexec") / name;
  return access(hidden.c_str(), X_OK) == 0 ? std::optional(hidden) : std::nullopt;
}

Strings missing_packages(const rpc::MachineSettings& settings, bool systemd, const ProgramFinder& find) {
  const bool controller = settings.controller();
  const auto slurm = find("sinfo");
  const bool from_source = slurm && slurm->parent_path() != "/usr/bin" && slurm->parent_path() != "/bin";
  const std::array needs{
      Need{true, {"sinfo"}, "slurm-client"},
      Need{controller, {"slurmctld"}, "slurmctld"},
      Need{controller, {"slurmdbd"}, "slurmdbd"},
      Need{settings.computes(), {"slurmd"}, "slurmd"},
      // A build that has Slurm's own authentication can do without.
      Need{!(from_source && find("sackd")), {"munged"}, "munge"},
      // Before release 10.5 MariaDB has MySQL's names, and mysql_install_db tells it from MySQL.
      Need{controller, {"mariadbd", "mysql_install_db"}, "mariadb-server-core"},
      Need{controller, {"my_print_defaults"}, "mariadb-client-core"},
      // slurmd asks systemd for its cgroup through D-Bus.
      Need{systemd && settings.computes(), {"dbus-daemon", "dbus-broker"}, "dbus"},
      Need{settings.serves_nfs(), {"exportfs"}, "nfs-kernel-server"},
      Need{settings.mounts_nfs(), {"mount.nfs"}, "nfs-common"},
      Need{true, {"sudo"}, "sudo"},
      Need{true, {"ssh-keygen"}, "openssh-client"},
      Need{true, {"setpriv"}, "util-linux"},
  };
  Strings missing;
  for (const Need& need : needs) {
    if (!need.applies || std::ranges::any_of(need.programs, [&](const auto& name) { return find(name).has_value(); })) {
      continue;
    }
    if (from_source && need.package.starts_with("slurm")) {
      throw Error(ErrorKind::kFailed,
                  fmt::format("the Slurm in {} has no {}", slurm->parent_path().parent_path().string(), need.package),
                  "Install all of that release, or remove it so that apt's can be used.");
    }
    missing.push_back(need.package);
  }
  return missing;
}

bool wants_pmix() {
  const auto slurm = find_program("sinfo");
  if ((slurm && *slurm != "/usr/bin/sinfo") || !find_program("apt-cache")) return false;
  if (fs::exists("/usr/share/doc/libpmix-dev") || fs::exists("/usr/lib/x86_64-linux-gnu/pmix2/lib/libpmix.so") ||
      fs::exists("/usr/lib/aarch64-linux-gnu/pmix2/lib/libpmix.so")) {
    return false;
  }
  return apt_offers("libpmix-dev");
}

void install_packages(const Strings& packages, const Journal& journal) {
  if (!find_program("apt-get")) {
    throw Error(ErrorKind::kFailed, fmt::format("this machine lacks {}, and has no apt", join(packages, ", ")),
                "Install them, or use an image that has them.");
  }
  // The lists are missing on a new machine and stale on an old one. A source that fails need not be one that matters.
  const RunResult update = apt_get({"update"});
  Strings wanted = packages;
  if (wants_pmix() && std::ranges::count(wanted, "libpmix-dev") == 0) wanted.emplace_back("libpmix-dev");
  // For auth/slurm, in the releases that have it.
  const bool brings_slurm = std::ranges::any_of(packages, [](const auto& name) { return name.starts_with("slurm"); });
  if (brings_slurm && apt_offers("sackd")) wanted.emplace_back("sackd");

  const Strings before = present_units();
  Strings arguments{"install", "--no-install-recommends", "--no-remove"};
  arguments.insert(arguments.end(), wanted.begin(), wanted.end());
  const RunResult result = apt_get(arguments);
  Strings units = present_units();
  std::erase_if(units, [&](const std::string& unit) { return std::ranges::count(before, unit) > 0; });
  journal.add(Journal::List::kInstalledUnits, units);
  if (!result.ok) {
    const std::string said = (update.ok ? "" : update.err) + (result.err.empty() ? result.out : result.err);
    throw Error(ErrorKind::kFailed,
                fmt::format("cannot install {}: apt-get {}:\n{}", join(packages, ", "), result.exit_description,
                            indent(printable(last_lines(trim(said), 6)), "  ")),
                "Mend apt on that machine, or install the packages yourself, and deploy again.");
  }
  journal.add(Journal::List::kPackages, wanted);
}

}  // namespace hostler::agent
