#include "steward/daemons.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/machine_layout.h"
#include "base/slurm_ports.h"
#include "base/text.h"
#include "slurm/config.h"

namespace hostler::steward {
namespace {

rpc::Daemon& add_slurm_daemon(rpc::Orders& orders, const Strings& command, uint32_t uid, uint16_t port) {
  add_folder(orders, slurm::run_folder(command.front()), 0755, uid);
  rpc::Daemon& daemon = add_daemon(orders, command.front(), command, uid);
  for (const char* signer : {"munged", "sackd"}) {
    if (std::ranges::count(orders.daemons(), signer, &rpc::Daemon::name) > 0) daemon.add_after(signer);
  }
  daemon.set_port(port);
  daemon.set_keeps_own_log(true);
  return daemon;
}

void set_probe(rpc::Daemon& daemon, const Strings& command) {
  daemon.mutable_probe_command()->Assign(command.begin(), command.end());
}

}  // namespace

void add_folder(rpc::Orders& orders, const std::string& path, uint32_t mode, uint32_t owner) {
  rpc::Folder& folder = *orders.add_folders();
  folder.set_path(path);
  folder.set_mode(mode);
  folder.set_owner(owner);
}

void add_exclusive_folder(rpc::Orders& orders, const std::string& path) {
  add_folder(orders, path, 0755);
  orders.mutable_folders()->rbegin()->set_exclusive(true);
}

void add_file(rpc::Orders& orders, const std::string& path, const std::string& content, uint32_t mode, uint32_t owner) {
  rpc::File& file = *orders.add_files();
  file.set_path(path);
  file.set_content(content);
  file.set_mode(mode);
  file.set_owner(owner);
}

rpc::Daemon& add_daemon(rpc::Orders& orders, const std::string& name, const Strings& command, uint32_t uid) {
  rpc::Daemon& daemon = *orders.add_daemons();
  daemon.set_name(name);
  daemon.mutable_command()->Assign(command.begin(), command.end());
  daemon.set_uid(uid);
  return daemon;
}

void add_sshd(rpc::Orders& orders, const std::string& host_key, rpc::Role role) {
  const std::string configuration =
      fmt::format(R"(HostKey /etc/ssh/ssh_host_ed25519_key
AuthorizedKeysFile {}/%u{}
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitRootLogin no
AddressFamily inet
MaxStartups 100:30:500
PrintLastLog no
Subsystem sftp internal-sftp
)",
                  kAuthorizedKeysFolder, role == rpc::CONTROLLER ? "" : " .ssh/authorized_keys");
  add_folder(orders, "/run/sshd", 0755);
  add_exclusive_folder(orders, kAuthorizedKeysFolder);
  add_file(orders, "/etc/ssh/ssh_host_ed25519_key", host_key, 0600);
  add_file(orders, "/etc/ssh/sshd_config", configuration, 0644);
  // Compute nodes are many, and seldom logged in to.
  const bool on_demand = role == rpc::COMPUTE;
  rpc::Daemon& daemon = add_daemon(orders, "sshd", {"sshd", on_demand ? "-i" : "-D", "-e"});
  daemon.set_on_demand(on_demand);
  daemon.set_port(layout::kSshPort);
  daemon.set_aids_debugging(true);
  daemon.set_revision(fingerprint(configuration));
}

void add_authentication(rpc::Orders& orders, slurm::Auth auth, const std::string& key, rpc::Role role, bool sackd) {
  if (auth == slurm::Auth::kSlurm) {
    add_file(orders, fmt::format("{}/slurm.key", slurm::kConfigFolder), key, 0600, layout::kSlurmUid);
    if (!sackd) return;
    add_folder(orders, slurm::run_folder("sackd"), 0755, layout::kSlurmUid);
    add_daemon(orders, "sackd", {"sackd", "-D"}, layout::kSlurmUid)
        .set_socket(slurm::run_folder("sackd") + "/sack.socket");
    return;
  }
  add_folder(orders, "/etc/munge", 0700, layout::kMungeUid);
  add_folder(orders, "/run/munge", 0755, layout::kMungeUid);
  add_folder(orders, "/var/lib/munge", 0700, layout::kMungeUid);
  add_file(orders, "/etc/munge/munge.key", key, 0600, layout::kMungeUid);
  rpc::Daemon& daemon = add_daemon(orders, "munged", {"munged", "--foreground"}, layout::kMungeUid);
  daemon.set_socket("/run/munge/munge.socket.2");
  if (role == rpc::CONTROLLER) set_probe(daemon, {"munge", "--no-input"});
}

rpc::Daemon& add_slurmdbd(rpc::Orders& orders, const std::string& configuration) {
  add_file(orders, fmt::format("{}/slurmdbd.conf", slurm::kConfigFolder), configuration, 0600, layout::kSlurmUid);
  rpc::Daemon& daemon = add_slurm_daemon(orders, {"slurmdbd", "-D"}, layout::kSlurmUid, layout::kAccountingPort);
  daemon.add_after("mariadb");
  set_probe(daemon, {"sacctmgr", "-n", "show", "tres"});
  daemon.set_revision(fingerprint(configuration));
  return daemon;
}

void add_slurmctld(rpc::Orders& orders, const std::string& revision, const Strings& prepare_command) {
  add_folder(orders, slurm::kStateFolder, 0700, layout::kSlurmUid);
  rpc::Daemon& daemon = add_slurm_daemon(orders, {"slurmctld", "-D"}, layout::kSlurmUid, layout::kControllerPort);
  daemon.add_after("slurmdbd");
  daemon.mutable_prepare_command()->Assign(prepare_command.begin(), prepare_command.end());
  // Unlike `scontrol ping`, this fails when there is no answer.
  set_probe(daemon, {"sinfo", "-h", "-o", "%R"});
  daemon.set_revision(revision);
}

rpc::Daemon& add_slurmd(rpc::Orders& orders, const std::string& node, bool resumed, const std::string& revision) {
  Strings command{"slurmd", "-D", "-N", node};
  if (resumed) command.emplace_back("-b");
  add_folder(orders, slurm::kSpoolFolder, 0755);
  rpc::Daemon& daemon = add_slurm_daemon(orders, command, 0, layout::kNodePort);
  daemon.set_revision(revision);
  return daemon;
}

}  // namespace hostler::steward
