#include "providers/gce/reach.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/machine_layout.h"
#include "providers/gce/boot_script.h"
#include "providers/gce/marks.h"
#include "spec/cloud_names.h"
#include "spec/machines.h"

namespace hostler::gce {
namespace {

// The instance writes it, and it goes into a file of OpenSSH's.
bool is_host_key(std::string_view text) {
  constexpr std::string_view kType = "ssh-ed25519 ";
  return text.starts_with(kType) && std::ranges::all_of(text.substr(kType.size()), [](unsigned char c) {
           return std::isalnum(c) != 0 || c == '+' || c == '/' || c == '=';
         });
}

}  // namespace

std::optional<Json> find_instance(Client& client, const resolved::Cluster& cluster, const std::string& name) {
  const Mark mark = Mark::of(cluster);
  Strings zones;
  for (const MachineSlot& slot : machine_slots(cluster)) {
    if (slot.name != name) continue;
    for (const resolved::Offer& offer : slot.group->offers()) zones.push_back(offer.zone());
    for (const std::string& zone : slot.group->cloud().placement().zones()) zones.push_back(zone);
  }
  for (const std::string& zone : zones) {
    auto found = client.find(Api::kCompute, zonal_path(cluster.project(), zone, "instances", name));
    if (found && mark.is_on(*found)) return found;
  }
  // A list lags, and so comes last: for a machine in a zone that the file no longer names.
  for (const Json& listed : client.list_aggregated(cluster.project(), "instances", {{"filter", "name=" + name}})) {
    if (listed["name"].text() == name && mark.is_on(listed)) return listed;
  }
  return std::nullopt;
}

std::optional<std::string> host_key_of(Client& client, const std::string& instance) {
  Json reply;
  try {
    reply = client.get(Api::kCompute, instance + "/getGuestAttributes", {{"queryPath", kBootAttributes}});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound && error.kind() != ErrorKind::kWrongState) throw;
  }
  std::map<std::string, std::string> attributes;
  for (const Json& item : reply["queryValue"]["items"].items()) attributes[item["key"].text()] = item["value"].text();
  if (std::string key(trim(attributes[kHostKeyAttribute])); is_host_key(key)) return key;
  if (!attributes.contains(kFailureAttribute)) return std::nullopt;
  throw Error(ErrorKind::kFailed, "its boot script failed: " + printable(trim(attributes[kFailureAttribute])));
}

SshTarget link_target(const std::string& name, const std::string& address, const std::string& host_key,
                      const fs::path& private_key, const fs::path& folder) {
  const fs::path known_hosts = folder / (name + ".known");
  write_file(known_hosts, fmt::format("{} {}\n", name, host_key), {.mode = 0600});
  SshTarget target{fmt::format("{}@{}", kLinkUser, address), {"-F", "none", "-i", private_key}};
  for (const std::string& option :
       Strings{"IdentitiesOnly=yes", "IdentityAgent=none", "BatchMode=yes", "StrictHostKeyChecking=yes",
               "HostKeyAlgorithms=ssh-ed25519", "GlobalKnownHostsFile=/dev/null", "HostKeyAlias=" + name,
               fmt::format("UserKnownHostsFile=\"{}\"", known_hosts.string())}) {
    target.options.insert(target.options.end(), {"-o", option});
  }
  return target;
}

void push_credentials(const RemoteShell& shell, const std::string& credentials) {
  const RunResult result =
      shell.run_as_root({.script = fmt::format("{} internal credentials", layout::kProgram), .input = credentials});
  if (!result.ok) {
    throw Error(ErrorKind::kTransient, "it did not take its credentials: " + printable(last_lines(result.err, 1)));
  }
}

void run_renewal(const RemoteShell& shell, const std::string& script) {
  const RunResult result = shell.run_as_root({.script = script, .timeout = 30min});
  if (result.ok) return;
  throw Error(ErrorKind::kFailed,
              "it did not take the new hostler: " + printable(last_lines(trim(result.out + result.err), 2)));
}

std::string serial_console(Client& client, const std::string& instance) {
  // A negative start counts from the end.
  const Json reply = client.get(Api::kCompute, instance + "/serialPort", {{"start", "-16384"}});
  return printable(last_lines(reply["contents"].text(), 30));
}

}  // namespace hostler::gce
