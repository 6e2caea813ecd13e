#include "providers/gce/boot_script.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/machine_layout.h"
#include "base/process.h"
#include "net/http.h"
#include "proto/installation.pb.h"
#include "providers/gce/endpoints.h"
#include "spec/cloud_names.h"
#include "spec/machines.h"

namespace hostler::gce {
namespace {

using Variables = std::vector<std::pair<const char*, std::string>>;

constexpr const char* kFetching = R"sh(
metadata() {
  path=$1
  shift
  curl -fsS --noproxy '*' --max-time 30 --retry 5 -H 'Metadata-Flavor: Google' "$@" "${metadata_url}instance/$path"
}

tell() {
  metadata "guest-attributes/$1" -X PUT --data-binary "$2" >/dev/null
}

download() {
  token=$(metadata service-accounts/default/token | sed -n 's/.*"access_token" *: *"\([^"]*\)".*/\1/p')
  # Through a pipe, because a command line is there for all to see.
  printf 'Authorization: Bearer %s\n' "$token" |
    curl -fsS --connect-timeout 20 --max-time 600 -H @- -o "$1" "$program_url"
}

# A new account's right to read the bucket can take minutes to arrive.
fetch_program() {
  tries=0
  until download "$1"; do
    tries=$((tries + 1))
    [ "$tries" -lt 30 ] || { echo "cannot fetch $program_url"; return 1; }
    sleep $((tries < 10 ? tries : 10))
  done
  [ "$(sha256sum <"$1" | cut -d ' ' -f 1)" = "$program_sha256" ] || {
    echo "$program_url is not the program that was deployed: its SHA-256 differs"
    return 1
  }
  chmod 755 "$1"
}
)sh";

constexpr const char* kRenewal = R"sh(
set -e
[ "$(sha256sum <"$program" | cut -d ' ' -f 1)" != "$program_sha256" ] || exit 0
fetched=$(mktemp "$program.XXXXXX")
trap 'rm -f "$fetched"' EXIT
fetch_program "$fetched"
"$fetched" internal install <"$private/settings"
)sh";

constexpr const char* kSteps = R"sh(
mount_state_disk() {
  [ -e "$state_disk" ] || { echo "the state disk is not attached"; return 1; }
  mkdir -p "$state"
  format_if_empty "$state_disk"
  grep -qs "^$state_disk " /etc/fstab || echo "$state_disk $state ext4 nosuid,nodev,nofail 0 2" >>/etc/fstab
  mountpoint -q "$state" || mount -t ext4 -o nosuid,nodev "$state_disk" "$state"
}

# A local account, whatever OS Login says, with a home that no shared /home hides.
make_link_account() {
  home=/var/lib/$link_user
  grep -q "^$link_user:" /etc/passwd ||
    useradd --system --user-group --home-dir "$home" --shell /bin/sh --password '*' "$link_user"
  mkdir -p "$home/.ssh" /etc/sudoers.d
  echo "$link_key" >"$home/.ssh/authorized_keys"
  chown -R "$link_user:" "$home"
  chmod 700 "$home/.ssh"
  if [ -e /sys/fs/selinux/enforce ]; then chcon -R -t ssh_home_t "$home/.ssh"; fi
  (umask 337 && echo "$link_user ALL=(root) NOPASSWD: ALL" >"/etc/sudoers.d/$link_user")
}

set_up() {
  name=$(metadata name)
  [ -z "$state_disk" ] || mount_state_disk
  make_link_account
  # After a reboot the installed program stays, for it may be newer than this script.
  if ! grep -qsF "$cluster_uid" "$private/settings" || [ ! -x "$program" ]; then
    mkdir -p "${program%/*}"
    program=$program.fetched
    trap 'rm -f "$program"' EXIT
    fetch_program "$program"
  fi
  printf '%s\n' "$settings" | sed "s/@NAME@/$name/" | "$program" internal install
  # Google's guest agent makes a new instance's host keys while this script runs.
  tries=0
  until [ -s /etc/ssh/ssh_host_ed25519_key.pub ]; do
    tries=$((tries + 1))
    [ "$tries" -lt 60 ] || { echo "sshd has no Ed25519 host key"; return 1; }
    sleep 1
  done
  tell "$host_key_attribute" "$(cut -d ' ' -f 1,2 /etc/ssh/ssh_host_ed25519_key.pub)"
}

umask 022
log=/var/log/hostler-boot.log
(set -e; set_up) >"$log" 2>&1
outcome=$?
cat "$log"
[ "$outcome" = 0 ] || tell "$failure_attribute" "$(tail -n 5 "$log" | tail -c 2000)"
exit "$outcome"
)sh";

bool is_nfs(const resolved::Storage& storage) {
  return storage.kind() == resolved::Storage::CONTROLLER_SHARE || storage.fs_type().starts_with("nfs");
}

rpc::MachineSettings settings_for(const resolved::Cluster& cluster, rpc::Role role) {
  rpc::MachineSettings settings;
  settings.set_provider(kGceProvider);
  settings.set_cluster(cluster.name());
  settings.set_cluster_uid(cluster.uid());
  // One script serves all of a group's machines.
  settings.set_name("@NAME@");
  settings.set_controller(role == rpc::CONTROLLER);
  settings.set_computes(role == rpc::COMPUTE);
  settings.set_link_user(kLinkUser);
  settings.set_slurm_uid(cluster.slurm_uid());
  settings.set_serves_nfs(role == rpc::CONTROLLER);
  settings.set_mounts_nfs(std::ranges::any_of(cluster.storage(), is_nfs));
  const std::string& host = cluster.cloud().metadata_host();
  settings.set_metadata_host(host.empty() ? "metadata.google.internal" : host);
  settings.set_steward_address(fmt::format("{}:{}", controller_name(cluster), layout::kAgentHubPort));
  return settings;
}

std::string assignments(const Variables& variables) {
  std::string lines;
  for (const auto& [name, value] : variables) lines += fmt::format("{}={}\n", name, shell_quote(value));
  return lines;
}

Variables program_variables(const resolved::Cluster& cluster, const std::string& architecture) {
  const auto program = cluster.cloud().programs().find(architecture);
  if (program == cluster.cloud().programs().end())
    throw Error(ErrorKind::kInvalid, fmt::format("the cluster's bucket has no hostler for {} machines", architecture));
  const Endpoints endpoints = Endpoints::of(cluster.cloud());
  return {{"export PATH", kSystemPath},
          {"metadata_url", endpoints.metadata_url()},
          {"program_url", fmt::format("{}b/{}/o/{}?alt=media", endpoints.base_url(Api::kStorage),
                                      program->second.bucket(), url_encode(program->second.object()))},
          {"program_sha256", program->second.sha256()},
          {"program", layout::kProgram},
          {"private", layout::kPrivate}};
}

}  // namespace

std::string boot_script(const resolved::Cluster& cluster, const resolved::MachineGroup& group, rpc::Role role,
                        const std::string& link_public_key) {
  const Variables variables{
      {"state", layout::kState},
      {"state_disk", role == rpc::CONTROLLER ? fmt::format("/dev/disk/by-id/google-{}", kStateDiskDevice) : ""},
      {"link_user", kLinkUser},
      {"link_key", std::string(trim(link_public_key))},
      {"host_key_attribute", std::string(kBootAttributes) + kHostKeyAttribute},
      {"failure_attribute", std::string(kBootAttributes) + kFailureAttribute},
      {"cluster_uid", cluster.uid()},
      {"settings", to_json(settings_for(cluster, role))}};
  return "#!/bin/sh\n# Written by hostler. It runs at every boot.\n" +
         assignments(program_variables(cluster, group.shape().architecture())) + assignments(variables) +
         kFormatIfEmpty + kFetching + kSteps;
}

std::string renewal_script(const resolved::Cluster& cluster, const std::string& architecture) {
  return assignments(program_variables(cluster, architecture)) + kFetching + kRenewal;
}

std::string with_link_key(const std::string& script, const std::string& link_public_key) {
  Strings lines = split(script, '\n');
  for (std::string& line : lines) {
    if (line.starts_with("link_key=")) line = "link_key=" + shell_quote(std::string(trim(link_public_key)));
  }
  return join(lines, "\n");
}

}  // namespace hostler::gce
