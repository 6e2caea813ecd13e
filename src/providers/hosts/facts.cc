#include "providers/hosts/facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/json.h"
#include "base/machine_layout.h"

namespace hostler::hosts {
namespace {

constexpr std::string_view kMark = "fact ";

// A folder may be on a server that does not answer, so whatever touches one has a time limit.
constexpr const char* kLook = R"sh(
say() { sed "s/^/fact $1 /"; }
uname -n | say name
(. /etc/os-release && echo "$ID $VERSION_ID") 2>/dev/null | say system
command -v apt-get | say apt
[ ! -d /run/systemd/system ] || echo "fact systemd yes"
if [ -f /sys/fs/cgroup/cgroup.controllers ]; then
  [ ! -d /run/systemd/system ] || grep -w cpuset /sys/fs/cgroup/cgroup.controllers | grep -w memory | say cgroups
elif [ -w /sys/fs/cgroup/memory ] && [ -w /sys/fs/cgroup/cpuset ] && [ -w /sys/fs/cgroup/devices ]; then
  echo "fact cgroups 1"
fi
sshd -T 2>/dev/null | grep -E '^(disableforwarding yes|allow(tcp|streamlocal)forwarding (no|remote))$' | say noforwarding
{ ip -o -4 address show scope global | awk '{print $4}' | grep . || hostname -I | tr ' ' '\n' | grep '\.'; } 2>/dev/null | say address
cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | awk '$4 == "0A" {sub(/.*:/, "", $2); print $2}' | say port
for program in slurmd slurmctld sinfo; do
  SLURM_CONF=/dev/null timeout 10 "$program" -V 2>/dev/null | say slurm | grep . && break
done || apt-cache -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= policy slurmd 2>/dev/null |
  awk '$1 == "Candidate:" {print $2}' | say offered
ls /etc/slurm/slurm.conf /etc/slurm-llnl/slurm.conf /usr/local/etc/slurm.conf /usr/local/etc/slurm/slurm.conf 2>/dev/null | say trace
for name in /proc/[0-9]*/comm; do read -r name <"$name" && echo "$name"; done 2>/dev/null |
  grep -xE 'slurm(d|ctld|dbd)' | sort -u | sed 's/^/a running /' | say trace
[ ! -f "$settings" ] || { tr -d '\n' <"$settings"; echo; } | say installed
{ timeout 20 getent passwd; timeout 20 getent passwd $names; } | say passwd
{ timeout 20 getent group; timeout 20 getent group $names; } | cut -d: -f1,3 | say group
timeout -s KILL 5 find /home/ -mindepth 1 -maxdepth 1 -type d -printf '%U %f\n' 2>/dev/null | say home
for folder in $folders; do
  timeout -s KILL 5 findmnt -rn -o FSTYPE,SOURCE,TARGET -T "$folder" 2>/dev/null | tail -n 1 | sed "s|^|fact mount $folder |"
  timeout -s KILL 5 stat -L -c "fact inode $folder $(cat /proc/sys/kernel/random/boot_id):%d:%i" "$folder" 2>/dev/null
  timeout -s KILL 5 ls -A "$folder" 2>/dev/null | grep -vx 'lost+found' | head -n 4 | sed "s|^|fact entry $folder |"
done
)sh";

std::pair<std::string, std::string> first_word(std::string_view text) {
  const size_t blank = std::min(text.find(' '), text.size());
  return {std::string(text.substr(0, blank)), std::string(trim(text.substr(blank)))};
}

// "FSTYPE SOURCE TARGET" of the mount that holds the folder.
std::string network_source(const std::string& folder, const std::string& mount) {
  static const std::set<std::string> kNetworkTypes{"nfs",  "nfs4", "lustre", "cifs",          "smb3",
                                                   "ceph", "gpfs", "beegfs", "fuse.glusterfs"};
  const Strings fields = split(mount, ' ');
  if (fields.size() != 3 || !kNetworkTypes.contains(fields[0])) return {};
  const std::string below = folder.starts_with(fields[2]) ? folder.substr(fields[2].size()) : "";
  const size_t path = std::min(fields[1].find(":/"), fields[1].size());
  return fields[1].substr(0, path) + ":/" +
         join(split_nonempty(fields[1].substr(std::min(path + 1, fields[1].size())) + "/" + below, '/'), "/");
}

void take_account(const std::string& key, const std::string& value, Facts& facts) {
  const Strings fields = split(value, ':');
  if (key == "passwd" && fields.size() >= 7 && parse_int(fields[2]) && parse_int(fields[3]))
    facts.logins.try_emplace(fields[0], Login{fields[0], *parse_int(fields[2]), *parse_int(fields[3]), fields[5]});
  if (key == "group" && fields.size() == 2 && parse_int(fields[1]))
    facts.groups.try_emplace(fields[0], *parse_int(fields[1]));
}

void take_fact(const std::string& key, const std::string& value, Facts& facts) {
  const auto [first, rest] = first_word(value);
  if (key == "name") facts.name = value.substr(0, value.find('.'));
  if (key == "system") facts.system = value;
  if (key == "apt") facts.has_apt = true;
  if (key == "systemd") facts.has_systemd = true;
  if (key == "cgroups") facts.can_confine = true;
  if (key == "noforwarding") facts.forwards = false;
  if (key == "address") facts.addresses.push_back(value.find('/') == std::string::npos ? value + "/24" : value);
  if (key == "port") facts.listening.insert(std::strtol(value.c_str(), nullptr, 16));
  if (key == "slurm") facts.slurm_version = rest;
  if (key == "offered" && value != "(none)") facts.offered_slurm_version = value.substr(0, value.find('-'));
  if (key == "trace") facts.slurm_traces.push_back(value);
  if (key == "installed") facts.installed = from_json<rpc::MachineSettings>(value, UnknownFields::kIgnore);
  if (key == "home" && parse_int(first)) facts.home_owners[rest] = *parse_int(first);
  if (key == "mount") facts.folders[first].source = network_source(first, rest);
  if (key == "inode") facts.folders[first].identity = rest;
  if (key == "entry") facts.folders[first].entries.push_back(rest);
  take_account(key, value, facts);
}

double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// As the login, because sudo hides where the connection came in.
void greet(const RemoteShell& shell, Facts& facts) {
  const double asked = wall_seconds();
  const std::string reply = output_of(shell.run({R"(echo "$(date +%s) $(id -un) $SSH_CONNECTION")"}), "its shell");
  const double answered = wall_seconds();
  const Strings words = split_nonempty(trim(printable(reply)), ' ');
  if (words.size() < 2 || !parse_int(words[0])) throw Error(ErrorKind::kFailed, "its shell answered " + quote(reply));
  facts.clock_ahead_seconds = static_cast<double>(*parse_int(words[0])) + 0.5 - ((asked + answered) / 2);
  facts.clock_doubt_seconds = 0.5 + ((answered - asked) / 2);
  facts.login = words[1];
  if (words.size() != 6) return;
  facts.ssh_address = words[4];
  facts.ssh_port = static_cast<int>(parse_int(words[5]).value_or(facts.ssh_port));
}

}  // namespace

std::string facts_script(const Questions& questions) {
  return fmt::format("settings={}\nnames={}\nfolders={}\n{}\n{}\nexit 0\n", layout::kSettings,
                     shell_quote(join(questions.names, " ")), shell_quote(join(questions.folders, " ")), kLook,
                     hardware_script());
}

void parse_facts(std::string_view output, Facts& facts) {
  for (const std::string& line : split(printable(output), '\n')) {
    if (!line.starts_with(kMark)) continue;
    const auto [key, value] = first_word(std::string_view(line).substr(kMark.size()));
    take_fact(key, value, facts);
  }
}

Facts gather_facts(const RemoteShell& shell, const Questions& questions) {
  Facts facts;
  greet(shell, facts);
  // On the input, because the names may be thousands. The braces keep any command from reading the rest.
  const std::string output =
      output_of(shell.run_as_root({"sh", "{\n" + facts_script(questions) + "} </dev/null\n", 3min}), "the survey");
  parse_facts(output, facts);
  facts.hardware = parse_hardware(output);
  return facts;
}

Strings blocked_from(const RemoteShell& shell, const Strings& endpoints) {
  constexpr const char* kTry = R"sh(command -v bash >/dev/null || exit 0
while read -r endpoint; do
  { said=$(LC_ALL=C timeout 4 bash -c 'exec 3<>"/dev/tcp/${0%:*}/${0#*:}"' "$endpoint" 2>&1 </dev/null) ||
    case $said in *refused*) ;; *) echo "$endpoint" ;; esac; } &
  count=$((count + 1)); [ $((count % 100)) != 0 ] || wait
done
wait)sh";
  return split_nonempty(output_of(shell.run({kTry, join(endpoints, "\n") + "\n", 5min}), "trying the network"), '\n');
}

}  // namespace hostler::hosts
