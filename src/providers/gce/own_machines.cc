#include "providers/gce/own_machines.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "base/parallel.h"
#include "providers/gce/boot_script.h"
#include "providers/gce/instance.h"
#include "providers/gce/reach.h"
#include "spec/cloud.h"
#include "spec/cloud_names.h"
#include "spec/machines.h"
#include "spec/names.h"
#include "spec/references.h"

namespace hostler::gce {
namespace {

constexpr const char* kNfsDevice = "hostler-exports";

constexpr const char* kServeNfs = R"sh(
need exportfs nfs-kernel-server nfs-utils
format_if_empty "$disk"
mkdir -p /exports /etc/exports.d
mountpoint -q /exports || mount -t ext4 "$disk" /exports
for folder in $folders; do
  mkdir -p "$folder"
  # The network's firewall says who may ask.
  echo "$folder *(rw,no_root_squash,no_subtree_check)"
done >/etc/exports.d/hostler.exports
[ ! -d /run/systemd/system ] || systemctl start nfs-server
exportfs -ra
)sh";

// A start-up script that runs `steps` and tells the outcome in a guest attribute.
std::string reporting_script(const resolved::Cloud& cloud, const std::string& steps) {
  return fmt::format(R"sh(#!/bin/bash
export HOME=/root USER=root LC_ALL=C.UTF-8
log=/var/log/hostler-setup.log
# A program, and its package for apt and for dnf.
need() {{
  if command -v "$1" >/dev/null; then return; fi
  if ! command -v apt-get >/dev/null; then dnf install -y "$3"; return; fi
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y "$2"
}}
(set -e
{}
) 2>&1 | tee "$log"
if [ "${{PIPESTATUS[0]}}" = 0 ]; then outcome=ok; else outcome="failed: $(tail -n 8 "$log" | tail -c 2000)"; fi
sync
curl -fsS --noproxy '*' --retry 5 -X PUT --data-binary "$outcome" -H 'Metadata-Flavor: Google' {}
)sh",
                     steps,
                     shell_quote(Endpoints::of(cloud).metadata_url() + "instance/guest-attributes/hostler/outcome"));
}

std::string outcome_of(Project& project, const std::string& instance) {
  try {
    const Json reply =
        project.client().get(Api::kCompute, instance + "/getGuestAttributes", {{"queryPath", "hostler/"}});
    for (const Json& item : reply["queryValue"]["items"].items()) {
      if (item["key"].text() == "outcome") return printable(item["value"].text());
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound && error.kind() != ErrorKind::kWrongState) throw;
  }
  return {};
}

// A machine that has failed goes, so that it costs nothing and the next deploy starts afresh.
void await_outcome(Project& project, const std::string& instance, Duration limit, const Report& report) {
  const std::string_view name = last_name(instance);
  std::string outcome;
  try {
    wait_for(fmt::format("the script of {}", name), limit, report, [&] {
      outcome = outcome_of(project, instance);
      return !outcome.empty();
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailed) throw;
    outcome = fmt::format("has not ended after {}:\n{}", format_duration(limit / 1s),
                          serial_console(project.client(), instance));
  }
  if (outcome == "ok") return;
  project.client().remove(Api::kCompute, instance);
  throw Error(ErrorKind::kFailed, fmt::format("the script of {} {}", name, outcome),
              "Mend the cause and deploy again.");
}

std::string runner_steps(const model::Runner& runner, const resolved::Cluster& cluster) {
  const auto filled = [&](const std::string& text) { return fill_references(text, cluster, controller_name(cluster)); };
  const fs::path file = fs::path("/var/tmp/hostler-runners") / filled(runner.destination());
  std::string content = filled(runner.content());
  if (runner.type() == model::Runner::SHELL && !content.starts_with("#!")) content.insert(0, "#!/bin/bash\n");
  if (runner.type() == model::Runner::SHELL) content = replace_all(content, "\r\n", "\n");
  if (!runner.base64_content().empty()) absl::Base64Unescape(runner.base64_content(), &content);
  const std::string quoted = shell_quote(file.string());
  std::string steps = fmt::format("mkdir -p {}\necho {} | base64 -d >{}\n", shell_quote(file.parent_path().string()),
                                  absl::Base64Escape(content), quoted);
  if (runner.type() == model::Runner::DATA) return steps;
  steps += fmt::format("echo running {}\n", quoted);
  steps += runner.type() == model::Runner::SHELL
               ? fmt::format("chmod 755 {0}\n{0}", quoted)
               : "ansible-playbook --connection=local --inventory=localhost, --limit=localhost " + quoted;
  const std::string args = filled(runner.args());
  for (const auto word : absl::StrSplit(args, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty()))
    steps += " " + shell_quote(std::string(word));
  return steps + "\n";
}

std::string software_steps(const model::ImageBuild& image) {
  const model::Software& software = image.software();
  std::string steps;
  if (!software.http_proxy().empty()) {
    steps += fmt::format("export http_proxy={0} https_proxy={0} no_proxy={1}\n", shell_quote(software.http_proxy()),
                         shell_quote(software.no_proxy()));
  }
  if (software.ansible() || std::ranges::count(image.runners(), model::Runner::ANSIBLE_LOCAL, &model::Runner::type) > 0)
    steps += "need ansible-playbook ansible ansible-core\n";
  if (const std::string& config = software.docker().daemon_config(); !config.empty())
    steps += fmt::format("mkdir -p /etc/docker\nprintf %s {} >/etc/docker/daemon.json\n", shell_quote(config));
  if (software.docker().enabled()) steps += "need dockerd docker.io docker-ce\n";
  return steps;
}

Json nfs_disk_body(const Project& project, const model::StorageResource& storage, bool is_protected) {
  const model::NewNfsServerConfig& server = storage.config().new_nfs_server();
  Json labels = project.mark().labels("nfs", Json::map(storage.labels()));
  labels.at(kFilesLabel) = "true";
  labels.at(kProtectedLabel) = is_protected ? "true" : "false";
  return {{"type", zonal_path(project.id(), server.zone(), "diskTypes", server.disk_type())},
          {"sizeGb", int64_text(server.disk_size_gb())},
          {"provisionedIops", int64_text(server.provisioned_iops())},
          {"provisionedThroughput", int64_text(server.provisioned_throughput())},
          {"labels", labels}};
}

}  // namespace

void ensure_disk(Project& project, const std::string& path, Json body, const Report& report) {
  body = with_revision(std::move(body));
  const Json found = project.ensure(path, body, report);
  if (same_revision(found, body)) return;
  project.change({.path = path + "/setLabels",
                  .body = {{"labels", body["labels"]}, {"labelFingerprint", found["labelFingerprint"]}}},
                 report);
}

std::string internal_address_path(const Project& project, const std::string& name, const std::string& subnetwork) {
  return regional_path(project.id(), path_part(subnetwork, "regions"), "addresses", name);
}

std::string ensure_internal_address(Project& project, const std::string& name, const std::string& subnetwork,
                                    const Report& report) {
  const Json body{
      {"description", project.mark().description()}, {"addressType", "INTERNAL"}, {"subnetwork", subnetwork}};
  return project.ensure(internal_address_path(project, name, subnetwork), body, report)["address"].text();
}

Json ensure_running(Project& project, const std::string& path, const Json& body, const Report& report) {
  Json instance = project.ensure(path, body, report, Api::kComputeBeta);
  wait_for(fmt::format("{} to run", last_name(path)), 15min, report, [&] {
    const std::string status = instance["status"].text();
    if (status == "RUNNING") return true;
    if (status == "TERMINATED" || status == "STOPPED") project.change({.path = path + "/start"}, report);
    if (status == "SUSPENDED") project.change({.path = path + "/resume"}, report);
    instance = project.client().get(Api::kCompute, path);
    return instance["status"].text() == "RUNNING";
  });
  return instance;
}

std::string nfs_disk_path(const std::string& project, const model::NewNfsServerConfig& server) {
  return zonal_path(project, server.zone(), "disks", cloud_name(server.server(), "exports"));
}

std::string provide_nfs_server(Project& project, const std::string& name, const Report& report) {
  // The first of its exports describes the machine.
  model::StorageResource storage;
  Ids folders;
  bool is_protected = false;
  for (const std::string& id : keys_of(project.cloud().storage())) {
    const model::StorageResource& other = project.cloud().storage().at(id);
    if (other.config().new_nfs_server().server() != name) continue;
    if (folders.empty()) storage = other;
    folders.insert(other.config().new_nfs_server().remote_mount());
    is_protected |= other.deletion_protection().enabled();
  }
  const model::NewNfsServerConfig& server = storage.config().new_nfs_server();
  resolved::MachineGroup group = nfs_server_group(project.cluster(), storage);
  model::NetworkInterface& interface = *group.mutable_cloud()->mutable_options()->mutable_network_interfaces(0);
  const std::string disk = nfs_disk_path(project.id(), server);
  together({[&] { ensure_disk(project, disk, nfs_disk_body(project, storage, is_protected), report); },
            [&] {
              interface.set_network_ip(
                  ensure_internal_address(project, server.server(), interface.subnetwork(), report));
            }});

  const std::string script =
      reporting_script(project.cloud(), fmt::format("disk=/dev/disk/by-id/google-{}\nfolders={}{}{}", kNfsDevice,
                                                    shell_quote(join(folders, " ")), kFormatIfEmpty, kServeNfs));
  Json body = instance_body({project.cluster(), group, "nfs", script}, server.server(), server.zone());
  body.at("disks").add({{"type", "PERSISTENT"}, {"autoDelete", false}, {"deviceName", kNfsDevice}, {"source", disk}});
  body = with_revision(std::move(body));
  const std::string path = zonal_path(project.id(), server.zone(), "instances", server.server());
  // Its clients wait for the new one, which has the same address and disk.
  if (const auto found = project.find_own(Api::kCompute, path); found && !same_revision(*found, body))
    project.client().remove(Api::kCompute, path);
  ensure_running(project, path, body, report);
  await_outcome(project, path, 20min, report);
  return interface.network_ip();
}

std::string builder_path(const Project& project, const model::ImageBuild& image) {
  return zonal_path(project.id(), image.zone(), "instances", cloud_name(image.name(), "builder"));
}

std::string builder_script(const resolved::Cluster& cluster, const model::ImageBuild& image) {
  std::string steps = software_steps(image);
  if (!trim(image.startup_script()).empty()) {
    model::Runner script;
    script.set_type(model::Runner::SHELL);
    script.set_destination("startup-script");
    script.set_content(std::string(trim(image.startup_script())) + "\n");
    steps += runner_steps(script, cluster);
  }
  for (const model::Runner& runner : image.runners()) steps += runner_steps(runner, cluster);
  return reporting_script(cluster.cloud(), steps + "rm -rf /var/tmp/hostler-runners");
}

void build_image(Project& project, const resolved::Cluster& cluster, const model::ImageBuild& image,
                 const Report& report) {
  const std::string path = global_path(project.id(), "images", image.name());
  const std::string builder = builder_path(project, image);
  const resolved::MachineGroup group = builder_group(cluster, image);
  Json body{{"family", if_set(image.family())},
            {"licenses", Json::list(image.licenses())},
            {"storageLocations", Json::list(image.storage_locations())},
            {"labels", project.mark().labels("image", Json::map(image.labels()))}};
  if (!project.find_own(Api::kCompute, path)) {
    const Json request = instance_body({cluster, group, "builder", builder_script(cluster, image)},
                                       std::string(last_name(builder)), image.zone());
    const Json instance = ensure_running(project, builder, request, report);
    await_outcome(project, builder, 4h, report);
    project.change({.path = builder + "/stop"}, report);
    body.at("sourceDisk") = resource_path(instance["disks"].item(0)["source"].text());
  }
  project.ensure(path, body, report);
  if (project.find_own(Api::kCompute, builder)) project.client().remove(Api::kCompute, builder);
}

}  // namespace hostler::gce
