#include <fmt/core.h>

#include "base/error.h"
#include "formats/blueprint/local_files.h"
#include "formats/blueprint/modules/kinds.h"
#include "formats/blueprint/modules/reading.h"

namespace hostler::blueprint {
namespace {

using model::Runner;

Runner::Type read_type(const Setting& type) {
  const std::string name = choice(required(type), {"shell", "data", "ansible-local"});
  return name == "shell" ? Runner::SHELL : name == "data" ? Runner::DATA : Runner::ANSIBLE_LOCAL;
}

// A data runner for each file, at any depth.
Startup stage_folder(const fs::path& folder, const std::string& destination, const Setting& source) {
  constexpr size_t kMostFiles = 1000;
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.insert(entry.path().lexically_relative(folder));
    if (files.size() > kMostFiles) throw Error(ErrorKind::kInvalid, fmt::format("has more than {} files", kMostFiles));
  }
  Startup startup;
  for (const fs::path& file : files) {
    startup.append(
        {.runners = {{make_runner(Runner::DATA, destination / file, read_local_file(folder / file)), source}}});
  }
  return startup;
}

Startup read_source(const Setting& source, Runner::Type type, const std::string& destination, const Draft& draft) {
  const fs::path file = draft.deployment.folder / source.text();
  try {
    if (draft.deployment.folder.empty()) throw Error(ErrorKind::kInvalid, kNoLocalFiles);
    if (type == Runner::DATA && fs::is_directory(file)) return stage_folder(file, destination, source);
    // Gcluster checks only the folder that is staged, and a rehearsal can do without a file that nothing runs.
    const fs::path folder = file.parent_path();
    if (type == Runner::DATA && draft.is_local() && !fs::exists(file) && fs::is_directory(folder) &&
        fs::path(source.text()).is_absolute() && !fs::equivalent(folder, draft.deployment.folder / ".")) {
      draft.deployment.note(fmt::format("{} is not written, because the folder {} has no {}", printable(destination),
                                        printable(folder.filename().string()), printable(file.filename().string())));
      return {};
    }
  } catch (const std::exception& error) {
    source.refuse(error.what());
    return {};
  }
  return {.runners = {{make_runner(type, destination, draft.deployment.read_file(source).value_or("")), source}}};
}

Startup read_runner(const Setting& given, const Draft& draft) {
  const Runner::Type type = read_type(given["type"]);
  const std::string destination = required(given["destination"]).script();
  const Setting content = given["content"];
  const Setting source = given["source"];
  const Setting args = given["args"];
  given["name"].without_effect("a runner goes by its destination");
  if (content.given() == source.given()) {
    given.refuse("a runner needs either content or source");
    return {};
  }
  if (holds_script(content)) {
    if (type != Runner::SHELL) content.unsupported("another module's script can only be run, by a shell runner");
    args.without_effect("another module's script takes no arguments");
    return type == Runner::SHELL ? read_script(content, destination, draft) : Startup();
  }
  Startup startup = source ? read_source(source, type, destination, draft)
                           : Startup{.runners = {{make_runner(type, destination, content.script()), given}}};
  if (type == Runner::DATA) args.without_effect("a data runner runs nothing");
  for (auto& [runner, origin] : startup.runners) {
    origin = given;
    // Cluster Toolkit pastes them between double quotes and then splits them, so quotes group nothing.
    if (type != Runner::DATA) runner.set_args(std::string(trim(replace_all(args.script(), "\"", ""))));
  }
  return startup;
}

model::Software read_software(const Module& module, const Draft& draft) {
  const auto input = [&](const char* name) -> const Setting& {
    return draft.is_local() ? module[name].without_effect("local machines use this machine's software") : module[name];
  };
  model::Software software;
  const Setting& docker = input("docker");
  model::Docker wanted;
  wanted.set_enabled(docker["enabled"].flag(retired(input("install_docker"), draft, "docker").flag()));
  wanted.set_world_writable(
      docker["world_writable"].flag(retired(input("enable_docker_world_writable"), draft, "docker").flag()));
  wanted.set_daemon_config(docker["daemon_config"].text());
  if (wanted.ByteSizeLong() > 0) *software.mutable_docker() = wanted;
  const bool ops_agent = input("install_cloud_ops_agent").flag();
  const bool stackdriver = input("install_stackdriver_agent").flag();
  if (ops_agent && stackdriver)
    module["install_stackdriver_agent"].refuse("cannot stand beside install_cloud_ops_agent");
  software.set_ops_agent(ops_agent || stackdriver);
  software.set_ansible(
      input("install_ansible").flag(retired(input("prepend_ansible_installer"), draft, "install_ansible").flag()));
  software.set_rdma_drivers(input("install_cloud_rdma_drivers").flag());
  software.set_rdma_tunables(draft.cloud_only(module["set_ofi_cloud_rdma_tunables"], "RDMA networks").flag());
  software.set_wait_for_gpu_networks(draft.cloud_only(module["enable_gpu_network_wait_online"], "GPU networks").flag());
  const Setting& lustre = input("managed_lustre");
  const int port = small_integer(lustre["port"], 988);
  if (lustre["enabled"].flag()) software.set_lustre_client_port(port);
  read_texts(input("configure_ssh_host_patterns"), *software.mutable_ssh_host_patterns());
  software.set_http_proxy(draft.cloud_only(module["http_proxy"], "proxy").text());
  software.set_no_proxy(draft.cloud_only(module["http_no_proxy"], "proxy").text());
  return software;
}

Object read_startup_script(const Module& module, Draft& draft) {
  Startup startup{.software = read_software(module, draft), .modules = {module.id}};
  const Setting& local_ssd = module["local_ssd_filesystem"];
  model::LocalSsd ssd;
  ssd.set_local_mount(local_ssd["mountpoint"].text());
  ssd.set_permissions(local_ssd["permissions"].text("0755"));
  ssd.set_fs_type(draft.cloud_only(local_ssd["fs_type"], "disks to format").text());
  if (!ssd.local_mount().empty()) startup.local_ssd = {ssd, local_ssd};

  std::set<std::string> destinations;
  for (const Setting& runner : module["runners"].items()) {
    if (!runner.peek().is(Value::Type::kObject)) {
      runner.refuse("expected a runner with a type and a destination, found " + describe(runner.peek()));
      continue;
    }
    startup.append(read_runner(runner, draft));
    if (const Setting destination = runner["destination"]; !destinations.insert(destination.script()).second) {
      destination.refuse("an earlier runner has this destination too");
    }
  }
  without_effect(module,
                 "project_id deployment_name region labels gcs_bucket_path bucket_viewers debug_file "
                 "ansible_virtualenv_path compute_endpoint_version gcloud_path_override",
                 "hostler hands the runners to the machines itself");
  draft.startup_modules.push_back(module);
  const Value script = as_script(std::move(startup), "the script of " + module.id, draft);
  return {{"startup_script", script}, {"compute_startup_script", script}, {"controller_startup_script", script}};
}

}  // namespace

ModuleKind startup_script_kind() {
  return {.source = "modules/scripts/startup-script",
          .inputs = words("project_id deployment_name region gcs_bucket_path debug_file labels docker "
                          "enable_docker_world_writable install_docker managed_lustre local_ssd_filesystem "
                          "install_cloud_ops_agent install_stackdriver_agent install_ansible prepend_ansible_installer "
                          "ansible_virtualenv_path http_proxy http_no_proxy install_cloud_rdma_drivers "
                          "set_ofi_cloud_rdma_tunables enable_gpu_network_wait_online compute_endpoint_version "
                          "gcloud_path_override"),
          .list_inputs = words("bucket_viewers runners configure_ssh_host_patterns"),
          .outputs = words("startup_script compute_startup_script controller_startup_script"),
          .read = read_startup_script};
}

}  // namespace hostler::blueprint
