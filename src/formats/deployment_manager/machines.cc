#include <fmt/core.h>

#include "formats/deployment_manager/conversion.h"
#include "spec/defaults.h"
#include "spec/names.h"

namespace hostler::deployment_manager {
namespace {

constexpr const char* kNoNetwork = "a local cluster has one private network of its own";
constexpr const char* kNoIdentity = "local machines have no rights in a cloud";

bool is_old_image(const std::string& image) {
  const std::string name = lower(image);
  return name.find("centos") != std::string::npos || name.find("schedmd-slurm-2") != std::string::npos;
}

// The Marketplace form has lists of one.
std::string first_text(const Conversion& file, const Setting& setting) {
  const std::vector<Setting> items = file.in_cloud(setting, kNoNetwork).items();
  for (size_t i = 1; i < items.size(); ++i) items[i].unsupported("a machine has one network here");
  return items.empty() ? "" : items.front().text();
}

}  // namespace

void read_boot_disk(Conversion& file, const Setting& type, const Setting& size, const Setting& image,
                    const std::string& path, const std::function<model::BootDisk*()>& disk) {
  constexpr const char* kNoDisk = "local machines have no boot disk";
  if (type) disk()->set_type(file.in_cloud(type, kNoDisk).fills(path + ".type").text());
  if (size) disk()->set_size_gb(file.in_cloud(size, kNoDisk).fills(path + ".sizeGb").integer());
  if (is_old_image(image.text())) {
    file.old_images.insert(blueprint::shown(last_name(image.text())));
    image.without_effect("the image is too old");
  } else if (image) {
    disk()->set_image(file.in_cloud(image, "local machines run this machine's programs").fills(path + ".image").text());
  }
}

void read_labels(const Conversion& file, const Setting& labels,
                 google::protobuf::Map<std::string, std::string>& target) {
  // A mapping, or a list of them, or a list of {key, value}.
  for (const Setting& item : file.in_cloud(labels, "local machines have no labels").items()) {
    const std::map<std::string, std::string> pairs = item.text_map();
    if (pairs.size() == 2 && pairs.contains("key") && pairs.contains("value")) {
      target[pairs.at("key")] = pairs.at("value");
    } else {
      target.insert(pairs.begin(), pairs.end());
    }
  }
}

void read_identity(const Conversion& file, const std::string& role,
                   const std::function<model::ServiceAccount*()>& account) {
  const std::string node = role == "controller" ? role : role + "_node";
  const std::string market = role == "compute" ? node : role;
  const auto setting = [&](const std::string& key) { return file.in_cloud(file[key], kNoIdentity); };
  if (const std::string email = setting(node + "_service_account").text("default"); email != "default")
    account()->set_email(email);
  Strings scopes = setting(node + "_scopes").texts();
  const Strings custom = split_nonempty(replace_all(setting(market + "_custom_scopes").text(), " ", ","), ',');
  const std::string access = lower(setting(market + "_access").text("Default access"));
  if (access == "full cloud api access") {
    scopes.emplace_back("https://www.googleapis.com/auth/cloud-platform");
  } else if (access == "custom scopes") {
    scopes.insert(scopes.end(), custom.begin(), custom.end());
  } else if (access != "default access") {
    file[market + "_access"].refuse(R"(must be "Default access", "Full Cloud API access" or "Custom scopes")");
  }
  for (const std::string& scope : scopes) account()->add_scopes(scope);
}

std::optional<bool> read_public_ips(const Conversion& file, const std::string& key, const std::string& other) {
  const Setting given = file.in_cloud(file.either(key, other), kNoNetwork);
  return given ? std::optional(given.flag()) : std::nullopt;
}

void read_network(Conversion& file) {
  const std::string path = "networkResources[network].config";
  const Setting network = file.either("vpc_net", "network");
  const Setting subnetwork = file.either("vpc_subnet", "subnetwork");
  const Setting host = file.either("shared_vpc_host_project", "shared_vpc_host_proj");
  const std::string region =
      file.in_cloud(file["region"], "local machines are in no region")
          .text(std::string(region_of(file.cluster.zone().empty() ? kDefaultZone : file.cluster.zone())));
  const auto config = [&] { return (*file.cluster.mutable_network_resources())["network"].mutable_config(); };

  if (network || subnetwork) {
    const std::string project = first_text(file, host);
    const auto full_name = [&](const std::string& name, const std::string& collection) {
      return project.empty() || name.find('/') != std::string::npos
                 ? name
                 : fmt::format("projects/{}/{}/{}", project, collection, name);
    };
    const std::string name = network ? first_text(file, network.fills(path)) : "default";
    const std::string subname = subnetwork ? first_text(file, subnetwork.fills(path + ".existingNetwork.subnetwork"))
                                           : std::string(last_name(name));
    config()->mutable_existing_network()->set_network(full_name(name, "global/networks"));
    config()->mutable_existing_network()->set_subnetwork(full_name(subname, "regions/" + region + "/subnetworks"));
    for (const char* key : {"cidr", "private_google_access"}) file[key].without_effect("the network exists already");
    return;
  }
  host.without_effect("it needs vpc_net and vpc_subnet");
  const Setting range = file.in_cloud(file["cidr"], kNoNetwork);
  const Setting access = file.in_cloud(file["private_google_access"], kNoNetwork);
  if (!range && !access) return;
  model::NewNetworkConfig& made = *config()->mutable_new_network();
  made.set_network(as_id(file.cluster.name(), "cluster") + "-network");
  model::Subnetwork& primary = *made.add_subnetworks();
  primary.set_name(as_id(file.cluster.name(), "cluster") + "-subnet");
  primary.set_region(region);
  primary.set_ip_range(range.fills(path + ".newNetwork.subnetworks[0].ipRange").text("10.0.0.0/16"));
  primary.set_private_google_access(access.flag(true));
}

void read_controller_and_login(Conversion& file) {
  const auto read_common = [&](const std::string& role, const std::string& path, auto& group) {
    group.set_machine_type(file[role + "_machine_type"].fills(path + ".machineType").text(kDefaultMachineType));
    read_boot_disk(file, file[role + "_disk_type"], file[role + "_disk_size_gb"], file[role + "_image"],
                   path + ".bootDisk", [&] { return group.mutable_boot_disk(); });
    read_labels(file, file[role + "_labels"].fills(path + ".labels"), *group.mutable_labels());
    read_identity(file, role, [&] { return group.mutable_service_account(); });
    const auto is_public =
        read_public_ips(file, role == "login" ? "external_login_ips" : "external_controller_ip", role + "_external_ip");
    if (is_public) group.set_enable_public_ips(*is_public);
  };
  read_common("controller", "controller", *file.cluster.mutable_controller());
  model::SlurmLoginNodes& login = *file.cluster.mutable_orchestrator()->mutable_slurm()->mutable_login_nodes();
  read_common("login", "orchestrator.slurm.loginNodes", login);
  const int64_t count = file["login_node_count"].fills("orchestrator.slurm.loginNodes.count").integer(1);
  if (count == 0)
    file.account.note(
        "login_node_count is 0, and the cluster gets one login node all the same: users do not log in to the "
        "controller");
  login.set_count(count == 0 ? 1 : count);
}

}  // namespace hostler::deployment_manager
