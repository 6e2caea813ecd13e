#include "providers/gce/gce_provider.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/log.h"
#include "base/machine_layout.h"
#include "base/parallel.h"
#include "net/endpoint.h"
#include "providers/gce/accounts.h"
#include "providers/gce/networks.h"
#include "providers/gce/own_machines.h"
#include "providers/gce/reach.h"
#include "providers/gce/survey.h"
#include "providers/gce/teardown.h"
#include "spec/cloud.h"
#include "spec/cloud_names.h"
#include "spec/machines.h"
#include "spec/names.h"
#include "spec/pending_storage.h"
#include "spec/references.h"

namespace hostler::gce {
namespace {

constexpr int kQuickTries = 3;

bool has_references(const google::protobuf::Message& message) { return !references_in(to_json(message)).empty(); }

// An instance's metadata is fixed when it is asked for, so one that names the storage's address must wait for it.
bool may_boot_early(const resolved::Cluster& cluster) {
  return cluster.generation() == 1 && std::ranges::none_of(machine_groups(cluster), [](const auto* group) {
           return has_references(group->cloud());
         });
}

resolved::Cluster without_nodes(resolved::Cluster cluster) {
  cluster.mutable_login()->clear_static_count();
  for (resolved::MachineGroup& node_set : *cluster.mutable_node_sets()) {
    node_set.clear_static_count();
    node_set.clear_dynamic_count();
  }
  return cluster;
}

std::string image_step(const model::ImageBuild& image) { return "image/" + image.name(); }

// What is still in use goes with a later deploy, or with the cluster.
void delete_if_possible(Project& project, const std::vector<Resource>& surplus, const Report& report) {
  for (const std::string& cause : delete_resources(project, surplus, report))
    log("{}: left for later: {}", project.cluster().name(), cause);
}

}  // namespace

GceProvider::GceProvider(const resolved::Cluster& cluster, ProviderSite site)
    : site_(std::move(site)),
      project_(cluster),
      controller_(project_, folder_of(cluster, site_)),
      glance_(cluster, kQuickTries),
      link_(glance_, folder_of(cluster, site_)),
      completed_(cluster) {}

resolved::Cluster GceProvider::completed() {
  const std::lock_guard held(mutex_);
  return completed_;
}

std::string GceProvider::step_of(const char* kind, const std::string& network_id) const {
  const std::string& main = project_.cluster().controller().cloud().options().network_interfaces(0).network_id();
  return network_id == main ? kind : fmt::format("{}/{}", kind, network_id);
}

void GceProvider::add_network_steps(std::vector<Step>& steps) {
  for (const std::string& id : keys_of(project_.cloud().networks())) {
    const model::NetworkResource& network = project_.cloud().networks().at(id);
    std::string name(last_name(network.network().network().empty() ? id : network.network().network()));
    if (name.starts_with(project_.cluster().name() + "-")) name.erase(0, project_.cluster().name().size() + 1);
    const auto add = [&](const char* kind, const char* title, const std::string& after, auto make) {
      steps.push_back(
          {step_of(kind, id), title + name, {"services", after}, [this, &network, make](const Report& report) {
             make(project_, network, report);
           }});
    };
    const bool is_new = network.config().has_new_network();
    if (is_new) add("vpc", "Network ", "", make_network);
    if (is_new || step_of("network", id) == "network")
      add("network", "Subnets of ", step_of("vpc", id), make_subnetworks);
    if (!network.firewall_rules().empty() || network.config().new_network().options().cloud_router())
      add("firewall", network.config().new_network().options().cloud_nat() ? "Firewall, NAT of " : "Firewall of ",
          step_of("vpc", id), make_firewall_and_nat);
    // Google chooses a range that is free, so the subnetworks must have theirs by then. So it is with Filestore.
    if (!network.private_service_access().empty())
      add("access", "Service access of ", step_of("network", id), make_service_access);
  }
}

Strings GceProvider::steps_before(const resolved::MachineGroup& group, bool references) const {
  Strings after{"services", "roles"};
  for (const model::NetworkInterface& interface : group.cloud().options().network_interfaces())
    after.insert(after.end(),
                 {step_of("network", interface.network_id()), step_of("firewall", interface.network_id())});
  for (const auto& [id, image] : project_.cloud().images()) {
    const std::string_view wanted = last_name(group.cloud().boot_disk().image());
    if (wanted == image.name() || wanted == image.family()) after.push_back(image_step(image));
  }
  for (const resolved::Storage& storage : project_.cluster().storage()) {
    if (references) after.push_back("storage/" + storage.id());
  }
  return after;
}

void GceProvider::add_storage_steps(std::vector<Step>& steps) {
  std::map<std::string, std::string> server_steps;
  for (int index = 0; index < project_.cluster().storage_size(); ++index) {
    const resolved::Storage& storage = project_.cluster().storage(index);
    Step step{"storage/" + storage.id(),
              "Storage " + storage.id(),
              {"services"},
              [this, storage, index](const Report& report) {
                resolved::Storage found = storage;
                provide_storage(project_, found, report);
                const std::lock_guard held(mutex_);
                *completed_.mutable_storage(index) = found;
              }};
    const auto resource = project_.cloud().storage().find(storage.id());
    if (storage.kind() == resolved::Storage::CONTROLLER_SHARE) {
      step.after.emplace_back("state");
    } else if (storage.kind() == resolved::Storage::BUCKET) {
      step.after.emplace_back("accounts");
    } else if (storage.kind() == resolved::Storage::NFS_SERVER) {
      step.after = steps_before(nfs_server_group(project_.cluster(), resource->second), false);
      step.after.push_back(std::exchange(server_steps[resource->second.config().new_nfs_server().server()], step.id));
    } else if (!storage.existing()) {
      step.after.push_back(step_of("network", resource->second.network_id()));
      if (resource->second.config().new_filestore().options().connect_mode() != "DIRECT_PEERING")
        step.after.push_back(step_of("access", resource->second.network_id()));
    }
    steps.push_back(std::move(step));
  }
}

void GceProvider::add_image_steps(std::vector<Step>& steps) {
  for (const std::string& id : keys_of(project_.cloud().images())) {
    const model::ImageBuild& image = project_.cloud().images().at(id);
    steps.push_back({image_step(image), "Image " + id,
                     steps_before(builder_group(project_.cluster(), image), has_references(image)),
                     [this, &image](const Report& report) { build_image(project_, completed(), image, report); }});
  }
}

std::vector<Step> GceProvider::steps(const StewardCalls& steward) {
  const resolved::Cluster& cluster = project_.cluster();
  std::vector<Step> steps;
  if (!project_.cloud().services().empty())
    steps.push_back({"services", "APIs", {}, [this](const Report& report) { enable_services(report); }});
  add_network_steps(steps);
  steps.push_back({"accounts", "Service accounts", {"services"}, [this](const Report& report) {
                     make_accounts(project_, report);
                   }});
  steps.push_back({"program", "Program", {"services"}, [this](const Report& report) { deliver_programs(report); }});
  steps.push_back({"roles", "Roles", {"accounts"}, [this](const Report& report) { grant_roles(project_, report); }});
  steps.push_back(
      {"program-access", "Access to the program", {"accounts", "program"}, [this, &cluster](const Report& report) {
         grant_on_bucket(project_, cluster_bucket(cluster.name(), cluster.uid()), "roles/storage.objectViewer", false,
                         report);
       }});
  steps.push_back(
      {"state", "State disk", {"services"}, [this](const Report& report) { controller_.make_state_disk(report); }});
  add_storage_steps(steps);
  add_image_steps(steps);

  Strings before_machine = steps_before(cluster.controller(), has_references(cluster.controller().cloud()));
  before_machine.insert(before_machine.end(), {"state", "program-access"});
  steps.push_back({"controller-machine", "Controller's machine", before_machine,
                   [this](const Report& report) { controller_is_new_ = controller_.bring_up(completed(), report); }});
  Step last{kControllerStep, "Controller", {}, [this, steward](const Report& report) { hand_over(steward, report); }};
  for (const Step& step : steps) last.after.push_back(step.id);
  for (const resolved::Storage& storage : cluster.storage()) {
    if (is_pending(storage) && may_boot_early(cluster)) std::erase(last.after, "storage/" + storage.id());
  }
  steps.push_back(std::move(last));
  if (cluster.generation() > 1) {
    steps.push_back({"surplus", "Dropped resources", {kControllerStep}, [this, steward](const Report& report) {
                       drop_surplus(steward, report);
                     }});
  }
  return steps;
}

void GceProvider::enable_services(const Report& report) {
  constexpr int kMostAtOnce = 20;
  const auto& services = project_.cloud().services();
  for (int first = 0; first < services.size(); first += kMostAtOnce) {
    const Strings batch(services.begin() + first, services.begin() + std::min(first + kMostAtOnce, services.size()));
    project_.change({.api = Api::kServiceUsage,
                     .path = fmt::format("projects/{}/services:batchEnable", project_.id()),
                     .body = {{"serviceIds", Json::list(batch)}}},
                    report);
  }
}

void GceProvider::deliver_programs(const Report& report) {
  Tasks tasks;
  for (const std::string& architecture : architectures_of(project_.cluster())) {
    tasks.emplace_back([this, architecture, file = require_program(architecture, site_)] {
      const resolved::Program stored = provide_program(project_, file);
      const std::lock_guard held(mutex_);
      (*completed_.mutable_cloud()->mutable_programs())[architecture] = stored;
    });
  }
  make_cluster_bucket(project_, report);
  together(tasks);
}

void GceProvider::find_subnet_ranges() {
  Ids subnetworks;
  for (const resolved::MachineGroup* group : machine_groups(project_.cluster()))
    subnetworks.insert(group->cloud().options().network_interfaces(0).subnetwork());
  Ids ranges;
  for (const std::string& path : subnetworks)
    ranges.insert(project_.client().get(Api::kCompute, path)["ipCidrRange"].text());
  ranges.erase("");
  const std::lock_guard held(mutex_);
  completed_.mutable_cloud()->mutable_subnet_ranges()->Assign(ranges.begin(), ranges.end());
}

void GceProvider::hand_over(const StewardCalls& steward, const Report& report) {
  find_subnet_ranges();
  const resolved::Cluster early = completed();
  const bool boots = awaits_storage(early) && controller_is_new_;
  if (boots) steward.apply(early);
  try {
    // The storage's own step has the time limit, and its failure ends this one.
    poll_until(std::chrono::days(1), [&] {
      if (!awaits_storage(completed())) return true;
      report(boots ? "the nodes boot while the storage is made" : "waiting for the storage");
      return false;
    });
  } catch (const Error&) {
    // Nobody is to pay for nodes whose storage does not come.
    if (boots) steward.apply(without_nodes(early));
    throw;
  }
  steward.apply(completed());
}

void GceProvider::drop_surplus(const StewardCalls& steward, const Report& report) {
  std::vector<Resource> surplus = surplus_resources(project_);
  // A rule that the file no longer has must not stay in force while jobs drain.
  const auto rest = std::ranges::partition(
      surplus, [](const Resource& one) { return one.kind == Kind::kFirewall && one.json.has("sourceRanges"); });
  delete_if_possible(project_, {surplus.begin(), rest.begin()}, report);
  const Tasks revocations = revocations_due(project_, report);
  if (rest.empty() && revocations.empty()) return;
  wait_for("the nodes that use them", std::chrono::days(365), report, [&] {
    const rpc::ClusterStatus status = steward.status();
    const auto is_stuck = [](const rpc::Node& node) { return !node.dynamic() && node.state() == rpc::Node::FAILED; };
    if (!status.problem().empty() || std::ranges::any_of(status.nodes(), is_stuck)) return true;
    return status.generation() == project_.cluster().generation() &&
           std::ranges::none_of(status.nodes(), &rpc::Node::outdated);
  });
  delete_if_possible(project_, {rest.begin(), rest.end()}, report);
  together(revocations);
}

void GceProvider::delete_storage(const resolved::Storage& storage) {
  if (storage.kind() == resolved::Storage::CONTROLLER_SHARE) return controller_.delete_share(storage.id());
  const Report quiet = [](const std::string&) {};
  Ids planned;
  for (const Resource& resource : planned_resources(project_)) planned.insert(resource.address.path);
  // The file may have given it another id, or list it as an existing one now.
  for (const resolved::Storage& used : project_.cluster().storage()) {
    if (const auto address = address_of(project_.cluster(), used)) planned.insert(address->path);
  }
  std::vector<Resource> doomed = surplus_resources(project_);
  std::vector<Resource> files;
  const std::optional<Address> address = address_of(project_.cluster(), storage);
  if (storage.kind() == resolved::Storage::NFS_SERVER) {
    const std::string disk = cloud_name(split(storage.resource(), ':').front(), "exports");
    files = take_inventory(project_, &project_.mark()).resources;
    std::erase_if(files, [&](const Resource& one) { return one.kind != Kind::kDisk || one.name() != disk; });
  } else if (const std::optional<Json> found = project_.client().find(address->api, address->path)) {
    files.push_back({address->api == Api::kFile     ? Kind::kFilestore
                     : address->api == Api::kLustre ? Kind::kLustre
                                                    : Kind::kBucket,
                     *address, *found});
  }
  std::erase_if(files, [&](const Resource& one) {
    return planned.contains(one.address.path) || !project_.mark().is_on(one.json);
  });
  if (const Strings causes = delete_resources(project_, files, quiet); !causes.empty())
    throw Error(ErrorKind::kFailed, "cannot delete the " + causes.front(), "Mend the cause and deploy again.");
  delete_if_possible(project_, doomed, quiet);
}

std::string GceProvider::storage_location(const resolved::Storage& storage) {
  if (storage.kind() == resolved::Storage::CONTROLLER_SHARE) return "the disk " + controller_.state_disk_path();
  if (storage.kind() != resolved::Storage::BUCKET || !storage.random_suffix())
    return (storage.kind() == resolved::Storage::BUCKET ? "gs://" : "") + storage.resource();
  return "gs://" + bucket_name(project_.cluster(), storage);
}

Fd GceProvider::connect_ssh(const std::string& machine) {
  const resolved::Cluster& cluster = project_.cluster();
  if (machine == controller_name(cluster)) return link_.connect("127.0.0.1", layout::kSshPort);
  const std::optional<Json> instance = find_instance(glance_.client(), cluster, machine);
  if (!instance) throw Error(ErrorKind::kTransient, machine + " has no instance");
  const Json& interface = (*instance)["networkInterfaces"].item(0);
  const std::string& outside = interface["accessConfigs"].item(0)["natIP"].text();
  // Only a login node's public address takes SSH.
  if (!outside.empty() && (*instance)["labels"][kRoleLabel].text() == "login")
    return connect_to({outside, layout::kSshPort}, Reach::kAny, 10s);
  return link_.connect(interface["networkIP"].text(), layout::kSshPort);
}

fs::path GceProvider::steward_socket() {
  if (!project_.cluster().controller().has_cloud()) throw Error(ErrorKind::kWrongState, "the cluster is being deleted");
  return link_.steward_socket();
}

std::string GceProvider::controller_console() { return serial_console(glance_.client(), controller_.path()); }

std::vector<api::Finding> GceProvider::findings() {
  return project_.cluster().controller().has_cloud() ? check_project(project_.cluster()) : std::vector<api::Finding>();
}

Strings GceProvider::destroy(const DestroyRequest& request, const Report& report) {
  Strings notes = tear_down(project_, request.keep_storage, report);
  controller_.forget();
  return notes;
}

}  // namespace hostler::gce
