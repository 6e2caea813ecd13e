#include <fmt/core.h>

#include "base/error.h"
#include "spec/cidr.h"
#include "spec/cloud_names.h"
#include "spec/defaults.h"
#include "spec/hostlist.h"
#include "spec/hosts.h"
#include "spec/names.h"

namespace hostler {
namespace {

using Entries = google::protobuf::RepeatedPtrField<std::string>;

constexpr size_t kMostHosts = 5000;
constexpr size_t kLongestDestination = 255;
constexpr const char* kLoginPath = "orchestrator.slurm.loginNodes";
constexpr const char* kSetsPath = "orchestrator.slurm.nodeSets";
constexpr const char* kPartitionsPath = "orchestrator.slurm.partitions";

// ssh must not take it for an option.
bool is_destination(const std::string& text) {
  const std::string machine = machine_of(text);
  return text.size() <= kLongestDestination && is_word(text, "._-@") && is_word(machine, "._-") &&
         text.find_first_of("-@") != 0 && machine.find_first_of("-.") != 0;
}

void refuse_elsewhere(const model::Cluster& spec, Checker& check) {
  const auto refuse = [&](const std::string& path, bool given) {
    if (given) check.fault(path, "is for machines that exist already; add \"provider: hosts\" at the top of the file");
  };
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  refuse("controller.host", !spec.controller().host().empty());
  refuse("hostNetwork", !spec.host_network().empty());
  refuse(fmt::format("{}.hosts", kLoginPath), !slurm.login_nodes().hosts().empty());
  for (int i = 0; i < slurm.node_sets_size(); ++i)
    refuse(element(kSetsPath, i) + ".hosts", !slurm.node_sets(i).hosts().empty());
  for (int i = 0; i < slurm.partitions_size(); ++i) {
    refuse(element(kPartitionsPath, i) + ".hosts", !slurm.partitions(i).hosts().empty());
    refuse(element(kPartitionsPath, i) + ".gpuTypes", !slurm.partitions(i).gpu_types().empty());
  }
}

class HostsChecker {
 public:
  HostsChecker(const model::Cluster& spec, Checker& check) : spec_(spec), check_(check) {}

  void check_all() {
    const model::SlurmOrchestrator& slurm = spec_.orchestrator().slurm();
    check_controller(spec_.controller());
    check_login(slurm.login_nodes());
    for (int i = 0; i < slurm.node_sets_size(); ++i) check_node_set(element(kSetsPath, i), slurm.node_sets(i));
    for (int i = 0; i < slurm.partitions_size(); ++i) check_partition(element(kPartitionsPath, i), slurm.partitions(i));
    for (const std::string& id : keys_of(spec_.storage_resources())) {
      const model::StorageResourceConfig& config = spec_.storage_resources().at(id).config();
      if (config.has_existing_nfs() || config.has_controller_share() ||
          config.config_case() == model::StorageResourceConfig::CONFIG_NOT_SET)
        continue;
      check_.fault(element("storageResources", id) + ".config",
                   "is storage of Google Cloud's; hosts take existingNfs or controllerShare");
    }
    if (!spec_.host_network().empty() && !Cidr::parse(spec_.host_network()))
      check_.fault("hostNetwork", quote(spec_.host_network()) + " is not an IPv4 range, such as 10.0.0.0/24");
  }

 private:
  void refuse(const std::string& path, bool given, std::string_view why) {
    if (given) check_.fault(path, fmt::format("cannot be given for hosts, {}", why));
  }

  bool check_destination(const std::string& path, const std::string& destination) {
    if (is_destination(destination)) return true;
    check_.fault(path, fmt::format("{} is not HOST or USER@HOST; a port, key or jump host goes in ~/.ssh/config",
                                   quote(destination)));
    return false;
  }

  // `seen` has the machines that no other entry may name, with their owners.
  void check_entries(const std::string& list, const Entries& entries, const std::string& owner,
                     std::map<std::string, std::string>& seen) {
    for (int i = 0; i < entries.size() && seen.size() <= kMostHosts; ++i) {
      const std::string path = element(list, i);
      if (!check_.required(path, !trim(entries[i]).empty())) continue;
      try {
        for (const std::string& listed : expand_hostlist(entries[i])) {
          const std::string destination(trim(listed));
          if (!check_destination(path, destination)) break;
          const auto [first, is_new] = seen.try_emplace(lower(machine_of(destination)), owner);
          if (!is_new)
            throw Error(ErrorKind::kInvalid,
                        fmt::format("{} is in {} already", machine_of(destination), first->second));
          if (seen.size() > kMostHosts) throw Error(ErrorKind::kInvalid, "a cluster may have 5,000 hosts");
        }
      } catch (const Error& error) {
        check_.fault(path, error.what());
      }
    }
  }

  void check_controller(const model::Controller& controller) {
    const std::string host(trim(controller.host()));
    if (host.empty()) {
      check_.fault("controller.host", "is required on the hosts provider, as in \"controller: {host: admin@head}\"");
    } else {
      check_destination("controller.host", host);
    }
    refuse("controller.machineType", !controller.machine_type().empty(), kDiscovered);
    refuse("controller.localSsd", controller.has_local_ssd(), kOwnDisks);
  }

  void check_login(const model::SlurmLoginNodes& login) {
    const std::string path = kLoginPath;
    std::map<std::string, std::string> seen;
    check_entries(path + ".hosts", login.hosts(), "loginNodes.hosts", seen);
    refuse(path + ".count", login.has_count(), kListed);
    refuse(path + ".machineType", !login.machine_type().empty(), kDiscovered);
    refuse(path + ".localSsd", login.has_local_ssd(), kOwnDisks);
  }

  void check_node_set(const std::string& path, const model::SlurmNodeSet& node_set) {
    if (node_set.hosts().empty()) {
      return check_.fault(path + ".hosts", "is required on the hosts provider, as in hosts: [\"admin@node[1-3]\"]");
    }
    check_entries(path + ".hosts", node_set.hosts(), "the node set " + quote(node_set.id()), computing_);
    refuse(path + ".computeId", !node_set.compute_id().empty(), kDiscovered);
    refuse(path + ".gpus", !node_set.gpus().empty(), kDiscovered);
    refuse(path + ".shape", node_set.has_shape(), kDiscovered);
    refuse(path + ".staticNodeCount", node_set.static_node_count() != 0, kListed);
    refuse(path + ".maxDynamicNodeCount", node_set.max_dynamic_node_count() != 0, kListed);
    refuse(path + ".capacity", !node_set.capacity().empty(), kListed);
    refuse(path + ".computeInstance.localSsd", node_set.compute_instance().has_local_ssd(), kOwnDisks);
  }

  void check_partition(const std::string& path, const model::SlurmPartition& partition) {
    std::map<std::string, std::string> seen;
    check_entries(path + ".hosts", partition.hosts(), "this partition", seen);
    for (int i = 0; i < partition.gpu_types_size(); ++i) {
      if (!is_word(trim(partition.gpu_types(i)), "._-"))
        check_.fault(element(path + ".gpuTypes", i),
                     quote(partition.gpu_types(i)) + " is not a GPU type, such as a100");
    }
  }

  static constexpr const char* kDiscovered = "whose hardware is discovered";
  static constexpr const char* kListed = "which are those that `hosts` lists";
  static constexpr const char* kOwnDisks = "whose disks hostler never formats";

  const model::Cluster& spec_;
  Checker& check_;
  std::map<std::string, std::string> computing_;
};

}  // namespace

void check_hosts(const model::Cluster& spec, Checker& check) {
  const std::string provider = lower(spec.provider());
  if (provider == kHostsProvider) HostsChecker(spec, check).check_all();
  // A misspelt provider is fault enough.
  if (provider.empty() || provider == kLocalProvider || provider == kGceProvider) refuse_elsewhere(spec, check);
}

}  // namespace hostler
