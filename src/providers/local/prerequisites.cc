#include "providers/local/prerequisites.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/crypto.h"
#include "base/error.h"
#include "base/process.h"
#include "providers/local/folders.h"
#include "providers/local/id_map.h"

namespace hostler::local {
namespace {

api::Finding check_programs(const HostFacts& host, const CheckScope& scope) {
  Needs needs{{"runc", "runc"}, {"ip", "iproute2"}, {"ssh", "openssh-client"}};
  if (scope.image) needs.emplace_back("ssh-keygen", "openssh-client");
  if (!scope.image) std::ranges::copy(machine_needs(host.has_program, scope.ansible), std::back_inserter(needs));
  if (!host.root) needs.emplace_back("newuidmap", "uidmap");
  if (scope.internet) needs.emplace_back("slirp4netns", "slirp4netns");
  const Lack lack = lack_of(needs, host.has_program);
  if (!lack) return make_finding("packages", true, "runc, Slurm, MariaDB and OpenSSH are installed");
  return make_finding("packages", false, "not installed: " + join(lack.programs, ", "),
                      "sudo apt-get install --no-install-recommends " + join(lack.packages, " "));
}

api::Finding check_ids(const HostFacts& host) {
  try {
    host.find_subordinate_ids();
    return make_finding("subordinate ids", true, "65,536 user and group ids are available");
  } catch (const Error& error) {
    return make_finding("subordinate ids", false, error.what(), error.hint());
  }
}

std::string apparmor_remedy(const fs::path& program) {
  const std::string profile =
      fmt::format("abi <abi/4.0>, profile hostler \"{}\" flags=(unconfined) {{ userns, }}", program.string());
  return fmt::format("echo {} | sudo tee /etc/apparmor.d/hostler && sudo apparmor_parser -r /etc/apparmor.d/hostler",
                     shell_quote(profile));
}

api::Finding check_namespaces(const HostFacts& host, const CheckScope& scope) {
  const std::string check = "user namespaces";
  if (host.sysctl("user/max_user_namespaces") == "0") {
    return make_finding(check, false, "the kernel allows none", "sudo sysctl -w user.max_user_namespaces=15000");
  }
  if (!host.root && host.sysctl("kernel/unprivileged_userns_clone") == "0") {
    return make_finding(check, false, "only root may make them", "sudo sysctl -w kernel.unprivileged_userns_clone=1");
  }
  const bool apparmor = !host.root && host.sysctl("kernel/apparmor_restrict_unprivileged_userns") == "1";
  try {
    if (scope.thorough || apparmor) host.try_namespaces();
    return make_finding(check, true, "namespaces and overlays can be made");
  } catch (const Error& error) {
    if (apparmor)
      return make_finding(check, false, "AppArmor keeps hostler from using them", apparmor_remedy(host.program));
    return make_finding(check, false, error.what(),
                        "Use Linux 5.12 or later outside a container, with HOSTLER_HOME on a local file system.");
  }
}

void try_namespaces_in(const ProviderSite& site) {
  const fs::path folder = site.home / ("probe-" + random_hex(4));
  make_folder(folder, 0777);
  const RunResult probe = run({.argv = {site.program, "internal", "try-namespaces", folder}});
  erase_folder(folder, site.program);
  if (!probe.ok) throw Error(ErrorKind::kDenied, printable(trim(probe.err)));
}

}  // namespace

bool runs_ansible(const resolved::Cluster& cluster) {
  const auto runs = [](const resolved::MachineGroup& group) {
    return std::ranges::count(group.runners(), model::Runner::ANSIBLE_LOCAL, &model::Runner::type) > 0;
  };
  return runs(cluster.controller()) || runs(cluster.login()) || std::ranges::any_of(cluster.node_sets(), runs);
}

Needs machine_needs(const HasProgram& has_program, bool ansible) {
  Needs needs{{"setpriv", "util-linux"},
              {"sudo", "sudo"},
              {"ssh-keygen", "openssh-client"},
              {"sshd", "openssh-server"},
              {"slurmctld", "slurmctld"},
              {"slurmd", "slurmd"},
              {"slurmdbd", "slurmdbd"},
              {"scontrol", "slurm-client"},
              {"mariadbd", "mariadb-server-core"},
              {"my_print_defaults", "mariadb-client-core"},
              {"mariadb-install-db", "mariadb-server-core"}};
  if (!has_program("sackd")) needs.emplace_back("munged", "munge");
  if (ansible) needs.emplace_back("ansible-playbook", "ansible-core");
  return needs;
}

Lack lack_of(const Needs& needs, const HasProgram& has_program) {
  Lack lack;
  for (const auto& [program, package] : needs) {
    if (has_program(program)) continue;
    lack.programs.push_back(program);
    lack.packages.insert(package);
  }
  return lack;
}

HostFacts this_host(const ProviderSite& site) {
  return {.has_program = [](const std::string& program) { return find_program(program).has_value(); },
          .sysctl =
              [](const std::string& path) {
                return std::string(
                    trim(access(("/proc/sys/" + path).c_str(), R_OK) == 0 ? read_file("/proc/sys/" + path) : ""));
              },
          .find_subordinate_ids = [] { caller_id_map(CallerMapping::kNone); },
          .try_namespaces = [site] { try_namespaces_in(site); },
          .root = getuid() == 0,
          .can_open_tun = access("/dev/net/tun", R_OK | W_OK) == 0,
          .program = own_program()};
}

std::vector<api::Finding> check_prerequisites(const HostFacts& host, const CheckScope& scope) {
  std::vector<api::Finding> findings{check_programs(host, scope), check_ids(host)};
  // Namespaces cannot be tried without the ids and the program that maps them.
  if (findings.back().ok() && (host.root || host.has_program("newuidmap"))) {
    findings.push_back(check_namespaces(host, scope));
  }
  if (scope.internet && !host.can_open_tun) {
    findings.push_back(make_finding("internet", false, "local.internet needs /dev/net/tun, which this user cannot open",
                                    "sudo modprobe tun; sudo chmod 666 /dev/net/tun"));
  }
  return findings;
}

}  // namespace hostler::local
