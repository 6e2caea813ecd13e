#include "providers/gce/controller.h"

#include <fmt/core.h>

#include <thread>

#include "base/crypto.h"
#include "base/json.h"
#include "base/machine_layout.h"
#include "net/ssh.h"
#include "providers/gce/boot_script.h"
#include "providers/gce/instance.h"
#include "providers/gce/own_machines.h"
#include "providers/gce/reach.h"
#include "spec/cloud_names.h"
#include "spec/cloud_networks.h"
#include "spec/machines.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

constexpr const char* kTunnelLog = "tunnel.log";

// The script is left out, since a new program is no reason for a new machine.
Json described_instance(const resolved::Cluster& cluster, const std::string& script) {
  return instance_body({cluster, cluster.controller(), "controller", script}, controller_name(cluster),
                       cluster.controller().zone());
}

}  // namespace

fs::path folder_of(const resolved::Cluster& cluster, const ProviderSite& site) {
  return site.home / "gce" / cluster.uid();
}

std::string find_controllers_zone(Project& project) {
  const std::string name = controller_name(project.cluster());
  for (const Json& listed : project.client().list_aggregated(project.id(), "instances", {{"filter", "name=" + name}})) {
    if (listed["name"].text() == name && project.mark().is_on(listed))
      return std::string(last_name(listed["zone"].text()));
  }
  throw Error(ErrorKind::kNotFound, fmt::format("{} has no instance {}", project.id(), name),
              "`hostler restore` rebuilds it from a backup, and `hostler delete --provider gce` removes what is left.");
}

bool has_public_address(const resolved::MachineGroup& group) {
  const auto& interfaces = group.cloud().options().network_interfaces();
  return !interfaces.empty() && interfaces[0].public_ip();
}

bool replaces_controller(const resolved::Cluster& before, const resolved::Cluster& after) {
  return described_instance(before, "") != described_instance(after, "");
}

std::string Controller::path() const {
  return zonal_path(project_.id(), project_.cluster().controller().zone(), "instances",
                    controller_name(project_.cluster()));
}

std::string Controller::state_disk_path() const {
  return zonal_path(project_.id(), project_.cluster().controller().zone(), "disks",
                    state_disk_name(project_.cluster().name()));
}

std::string Controller::address_path() const {
  const model::InstanceOptions& options = project_.cluster().controller().cloud().options();
  const model::NetworkInterface& first = options.network_interfaces(0);
  if (!options.static_ips().empty() || !first.network_ip().empty()) return {};
  return internal_address_path(project_, controller_name(project_.cluster()), first.subnetwork());
}

void Controller::make_state_disk(const Report& report) {
  const model::Disk& disk = project_.cloud().state_disk();
  Json labels = Json::map(project_.cluster().controller().cloud().labels());
  for (const auto& [key, value] : disk.labels()) labels.at(key) = value;
  for (const resolved::Storage& storage : project_.cluster().storage()) {
    if (storage.kind() != resolved::Storage::CONTROLLER_SHARE) continue;
    labels.at(kFilesLabel) = "true";
    if (storage.deletion_protection()) labels.at(kProtectedLabel) = "true";
  }
  Json body{{"type", zonal_path(project_.id(), project_.cluster().controller().zone(), "diskTypes", disk.type())},
            {"sizeGb", int64_text(disk.size_gb())},
            {"labels", project_.mark().labels("state", labels)}};
  if (!disk.kms_key().empty()) {
    body.at("diskEncryptionKey") =
        Json{{"kmsKeyName", disk.kms_key()}, {"kmsKeyServiceAccount", if_set(disk.kms_service_account())}};
  }
  if (!disk.resource_manager_tags().empty())
    body.at("params").at("resourceManagerTags") = Json::map(disk.resource_manager_tags());
  ensure_disk(project_, state_disk_path(), body, report);
}

std::string Controller::link_key() const {
  make_folder(folder_, 0700);
  return kept_ssh_key(folder_ / "link", "hostler-director");
}

Json Controller::request(const resolved::Cluster& cluster, const Report& report) {
  const std::string key = link_key();
  resolved::Cluster placed = cluster;
  if (!address_path().empty()) {
    auto& interface = *placed.mutable_controller()->mutable_cloud()->mutable_options()->mutable_network_interfaces(0);
    interface.set_network_ip(
        ensure_internal_address(project_, controller_name(cluster), interface.subnetwork(), report));
  }
  Json body = described_instance(placed, boot_script(cluster, cluster.controller(), rpc::CONTROLLER, key));
  // With the key, so that a director which has lost its own gets a controller that it can reach.
  body.at("labels").at(kRevisionLabel) = fingerprint(described_instance(project_.cluster(), "").dump() + key);
  return body;
}

bool Controller::bring_up(const resolved::Cluster& cluster, const Report& report) {
  const Json body = request(cluster, report);
  const auto found = project_.find_own(Api::kCompute, path());
  if (found) {
    bool usable = same_revision(*found, body);
    try {
      if (usable) host_key_of(project_.client(), path());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kFailed) throw;
      usable = false;
    }
    if (!usable) {
      report("replacing its machine");
      project_.client().remove(Api::kCompute, path());
    }
  }
  ensure_running(project_, path(), body, report);
  try {
    await_steward(report);
    if (found) run_renewal(shell_to(recall()), renewal_script(cluster, cluster.controller().shape().architecture()));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailed) throw;
    throw Error(error.kind(), fmt::format("{}: {}", controller_name(cluster), error.what()),
                error.hint().empty()
                    ? fmt::format("See `hostler logs {}`. Mend the cause and deploy again.", cluster.name())
                    : error.hint());
  }
  return !found;
}

bool Controller::is_off() {
  const std::optional<Json> instance = project_.find_own(Api::kCompute, path());
  return instance && std::ranges::count(Strings{"PENDING_STOP", "STOPPING", "STOPPED", "TERMINATED"},
                                        (*instance)["status"].text()) > 0;
}

void Controller::switch_off(const Report& report) {
  if (const Json known = recall(); !known.is_null()) shell_to(known).close();
  // Google wants to be told what becomes of local SSDs.
  if (!is_off()) project_.change({.path = path() + "/stop", .query = {{"discardLocalSsd", "true"}}}, report);
  wait_for("its machine to stop", 10min, report, [&] {
    const std::string status = project_.client().get(Api::kCompute, path())["status"].text();
    return status == "TERMINATED" || status == "STOPPED";
  });
}

void Controller::let_director_in(const Report& report) {
  const Json present = project_.client().get(Api::kCompute, path())["metadata"];
  Json::Items items = present["items"].items();
  for (Json& item : items) {
    if (item["key"].text() == "startup-script") item.at("value") = with_link_key(item["value"].text(), link_key());
  }
  if (items != present["items"].items()) {
    // In this order, so that a director which dies half way leaves nothing that the next one would miss.
    switch_off(report);
    const Json body{{"fingerprint", project_.client().get(Api::kCompute, path())["metadata"]["fingerprint"]},
                    {"items", Json::list(items)}};
    project_.change({.path = path() + "/setMetadata", .body = body}, report);
  }
  if (is_off()) project_.change({.path = path() + "/start"}, report);
  // Its last boot's attributes are still there, and its old key until the script has run.
  std::optional<Error> last;
  const bool listens = poll_until(5min, [&] {
    try {
      await_steward(report);
    } catch (const Error& error) {
      last = error;
      std::this_thread::sleep_for(1s);
      return false;
    }
    return true;
  });
  if (!listens && last) throw Error(*last);
}

void Controller::await_steward(const Report& report) {
  wait_for("its boot script", 20min, report, [&] { return host_key_of(project_.client(), path()).has_value(); });
  const RemoteShell shell = shell_to(look_up());
  const auto deadline = Clock::now() + 5min;
  std::string cause;
  const Report with_cause = [&](const std::string& detail) { report(cause.empty() ? detail : cause); };
  wait_for("its steward to listen", 6min, with_cause, [&] {
    try {
      cause.clear();
      return shell.run({.script = fmt::format("test -S {}", layout::kLinkSocket)}).ok;
    } catch (const Error& thrown) {
      const Error error = explained(thrown);
      if (error.kind() == ErrorKind::kUnauthenticated || Clock::now() > deadline)
        throw Error(ErrorKind::kFailed, error.what(), error.hint());
      cause = error.what();
      return false;
    }
  });
}

// OpenSSH knows only that its proxy has ended.
Error Controller::explained(const Error& error) const {
  const std::string lead = "cannot reach the controller: ";
  if (has_public_address(project_.cluster().controller()))
    return {error.kind(), lead + error.what(), "The firewall must let this machine reach its port 22."};
  const std::string said = tail_file(folder_ / kTunnelLog, 20);
  const size_t start = said.find("ERROR");
  const std::string line = start == std::string::npos ? error.what() : split(said.substr(start), '\n').front();
  // These two codes of IAP's say that sshd did not answer, and that the instance is not known yet.
  if (start == std::string::npos || line.find("4003") != std::string::npos || line.find("4047") != std::string::npos)
    return {error.kind(), lead + line, fmt::format("The firewall must let {} reach its port 22.", kIapRange)};
  return {
      ErrorKind::kUnauthenticated, lead + line,
      "Run `gcloud auth login` as one who has roles/iap.tunnelResourceAccessor, or set controller.enablePublicIps."};
}

Json Controller::recall() const {
  const auto text = read_file_if_present(folder_ / "controller.json");
  return text ? Json::parse(*text) : Json();
}

Json Controller::look_up() {
  const std::optional<Json> instance = project_.find_own(Api::kCompute, path());
  const std::string status = instance ? (*instance)["status"].text() : "";
  const std::optional<std::string> key = status == "RUNNING" ? host_key_of(project_.client(), path()) : std::nullopt;
  if (!key) {
    const bool starts = status == "RUNNING" || status == "PROVISIONING" || status == "STAGING";
    throw Error(ErrorKind::kWrongState,
                fmt::format("the controller {}", !instance ? "has no machine"
                                                 : starts  ? "is starting"
                                                           : "has stopped"),
                starts ? "" : "Deploy the cluster's file again to bring it back.");
  }
  Json known{{"hostKey", *key},
             {"address", (*instance)["networkInterfaces"].item(0)["accessConfigs"].item(0)["natIP"]}};
  const Json old = recall();
  if (known == old) return known;
  if (!old.is_null()) shell_to(old).close();
  make_folder(folder_, 0700);
  write_file(folder_ / "controller.json", known.dump());
  return known;
}

RemoteShell Controller::shell_to(const Json& known) const {
  const std::string name = controller_name(project_.cluster());
  const std::string& address = known["address"].text();
  SshTarget target =
      link_target(name, address.empty() ? name : address, known["hostKey"].text(), folder_ / "link", folder_);
  if (address.empty()) {
    const std::string tunnel = fmt::format(
        "ProxyCommand=gcloud compute start-iap-tunnel {} 22 --listen-on-stdin --project {} --zone {} --verbosity=error "
        "2>{}",
        name, project_.id(), project_.cluster().controller().zone(), kTunnelLog);
    target.options.insert(target.options.end(), {"-o", tunnel, "-o", "ConnectTimeout=30"});
  }
  return {target, folder_, caller_};
}

// The cloud is asked only when what is known does not work, as after a restart with another address.
template <typename Use>
auto Controller::with_shell(const Use& use) {
  const Json recalled = recall();
  for (Json known = recalled.is_null() ? look_up() : recalled;;) {
    try {
      return use(shell_to(known));
    } catch (const Error& error) {
      if (const Json tried = std::exchange(known, look_up()); tried == known) throw explained(error);
    }
  }
}

fs::path Controller::steward_socket() {
  return with_shell([](const RemoteShell& shell) { return shell.forward(layout::kLinkSocket); });
}

Fd Controller::connect(const std::string& host, uint16_t port) {
  return with_shell([&](const RemoteShell& shell) { return shell.connect(port, host); });
}

void Controller::delete_share(const std::string& storage_id) {
  const std::string folder = fmt::format("{}/shares/{}", layout::kState, storage_id);
  const RunResult result = with_shell([&](const RemoteShell& shell) {
    return shell.run_as_root({.script = "rm -rf -- " + shell_quote(folder), .timeout = 1h});
  });
  if (!result.ok)
    throw Error(ErrorKind::kFailed, fmt::format("cannot delete {}: {}", folder, last_lines(result.err, 1)));
}

void Controller::forget() {
  if (const Json known = recall(); !known.is_null()) shell_to(known).close();
  // Anyone who looks at the cluster meanwhile writes files there.
  std::error_code failure;
  poll_until(30s, [&] {
    fs::remove_all(folder_, failure);
    const bool lasting =
        failure && failure != std::errc::directory_not_empty && failure != std::errc::no_such_file_or_directory;
    return lasting || !fs::exists(folder_);
  });
  if (fs::exists(folder_))
    throw Error(ErrorKind::kFailed, fmt::format("cannot remove {}: {}", folder_.string(), failure.message()));
}

}  // namespace hostler::gce
