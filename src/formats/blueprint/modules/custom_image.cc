#include <fmt/core.h>

#include "formats/blueprint/modules/instance.h"
#include "formats/blueprint/modules/kinds.h"
#include "formats/blueprint/modules/networks.h"
#include "formats/blueprint/modules/reading.h"
#include "spec/checker.h"

namespace hostler::blueprint {
namespace {

std::string source_image(const Module& module, const Draft& draft) {
  const Strings projects = module["source_image_project_id"].texts();
  const std::string name = module["source_image"].text();
  const std::string family = module["source_image_family"].text("hpc-rocky-linux-8");
  const std::string fallback =
      family.starts_with("hpc-") && name.empty() ? "cloud-hpc-image-public" : project_of(module, draft);
  return fmt::format("projects/{}/global/images/{}", projects.empty() ? fallback : projects.front(),
                     name.empty() ? "family/" + family : name);
}

Startup read_steps(const Module& module, const Draft& draft) {
  Startup startup = read_script(module["startup_script"], "startup-script.sh", draft);
  const auto add_file = [&](model::Runner::Type type, const Setting& file, const Strings& args) {
    model::Runner runner =
        make_runner(type, fs::path(file.text()).filename(), draft.deployment.read_file(file).value_or(""));
    runner.set_args(join(args, " "));
    startup.append({.runners = {{runner, file}}});
  };
  if (const Setting& file = module["startup_script_file"]) add_file(model::Runner::SHELL, file, {});
  for (const Setting& file : module["shell_scripts"].items()) add_file(model::Runner::SHELL, file, {});
  for (const Setting& playbook : module["ansible_playbooks"].items()) {
    add_file(model::Runner::ANSIBLE_LOCAL, required(playbook["playbook_file"]), playbook["extra_arguments"].texts());
    playbook["galaxy_file"].unsupported("hostler installs nothing from Ansible Galaxy");
  }
  return startup;
}

Object read_custom_image(const Module& module, Draft& draft) {
  const std::string id = free_id(module.id, draft.cluster.images());
  const std::string path = element("images", id);
  module.makes(path);
  model::ImageBuild& image = (*draft.cluster.mutable_images())[id];
  image.set_family(module["image_family"].fills(path + ".family").text(name_stem(module, draft)));
  image.set_name(module["image_name"].fills(path + ".name").text());
  image.set_source_image(source_image(module, draft));
  image.set_machine_type(module["machine_type"].fills(path + ".machineType").text("n2-standard-4"));
  image.set_zone(required(module["zone"]).text());
  image.mutable_disk()->set_type(module["disk_type"].text("pd-balanced"));
  image.mutable_disk()->set_size_gb(module["disk_size"].fills(path + ".disk.sizeGb").integer());
  if (const std::string gpu = module["accelerator_type"].text(); !gpu.empty()) {
    image.set_gpus(fmt::format("{}:{}", gpu, module["accelerator_count"].integer(1)));
  }
  add_runners(read_steps(module, draft), path, image);
  read_labels(module, draft, *image.mutable_labels());
  read_texts(module["tags"], *image.mutable_network_tags());
  image.set_service_account_email(module["service_account_email"].text());
  read_texts(module["service_account_scopes"], *image.mutable_service_account_scopes());
  read_texts(retired(module["scopes"], draft, "service_account_scopes"), *image.mutable_service_account_scopes());
  read_texts(module["image_licenses"], *image.mutable_licenses());
  read_texts(module["image_storage_locations"], *image.mutable_storage_locations());

  model::InstanceOptions& options = *image.mutable_instance_options();
  model::NetworkInterface& interface = *options.add_network_interfaces();
  interface = interface_on(required(module["subnetwork_name"]).text(), draft);
  interface.set_public_ip(!module["omit_external_ip"].flag(true));
  read_metadata(module["metadata"], *options.mutable_metadata());
  options.set_on_host_maintenance(module["on_host_maintenance"].text());
  read_shielding(module, options);

  unsupported(module, "windows_startup_ps1", "hostler builds Linux images only");
  without_effect(module,
                 "region network_project_id use_iap use_os_login ssh_username wrap_startup_script state_timeout "
                 "manifest_file communicator compute_endpoint_version gcloud_path_override",
                 "hostler does not run Packer");
  draft.cloud_only(module, "images");
  return {};
}

}  // namespace

ModuleKind custom_image_kind() {
  return {.source = "modules/packer/custom-image",
          .inputs = words("deployment_name project_id machine_type disk_size disk_type zone region network_project_id "
                          "subnetwork_name omit_external_ip image_family image_name source_image source_image_family "
                          "service_account_email scopes service_account_scopes use_iap use_os_login ssh_username "
                          "startup_script startup_script_file wrap_startup_script labels accelerator_type "
                          "accelerator_count on_host_maintenance state_timeout metadata manifest_file communicator "
                          "enable_shielded_vm shielded_instance_config compute_endpoint_version gcloud_path_override"),
          .list_inputs = words("tags source_image_project_id ansible_playbooks shell_scripts windows_startup_ps1 "
                               "image_storage_locations image_licenses"),
          .packer = true,
          .read = read_custom_image};
}

}  // namespace hostler::blueprint
