#include "spec/validate.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "spec/checker.h"
#include "spec/cloud.h"
#include "spec/compute.h"
#include "spec/defaults.h"
#include "spec/hosts.h"
#include "spec/logins.h"
#include "spec/machine_types.h"
#include "spec/names.h"
#include "spec/places.h"
#include "spec/settings.h"

namespace hostler {
namespace {

constexpr int kThirtyDays = 30 * 86400;
constexpr int kMostNodes = 100'000;
constexpr int kMostLocalNodes = 10'000;
constexpr int kMostLoginNodes = 100;

std::string slurm_path(std::string_view field) { return fmt::format("orchestrator.slurm.{}", field); }

bool is_local(const model::Cluster& spec) {
  return spec.provider().empty() || lower(spec.provider()) == kLocalProvider;
}

void check_provider(const model::Cluster& spec, Checker& check) {
  check_hosts(spec, check);
  if (is_local(spec) || is_for_hosts(spec) || is_for_gce(spec)) return;
  check.fault("provider",
              fmt::format("there is no provider {}; did you mean \"{}\"?", quote(spec.provider()),
                          closest(lower(spec.provider()), {kHostsProvider, "gce"}).value_or(kLocalProvider)));
}

bool check_name(const std::string& name, Checker& check) {
  constexpr size_t kLongestName = 40;
  if (name.size() <= kLongestName) return check.label("name", name);
  check.fault("name",
              fmt::format("is longer than {} characters, so Slurm could not name its accounting tables after it",
                          kLongestName));
  return false;
}

void check_job_scripts(const std::string& path, const google::protobuf::RepeatedPtrField<std::string>& scripts,
                       Checker& check) {
  for (int i = 0; i < scripts.size(); ++i) {
    if (trim(scripts[i]).empty()) check.fault(element(path, i), "is empty; write a script, or remove the entry");
    check.script(element(path, i), scripts[i]);
  }
}

template <typename Group>
void check_startup(const std::string& path, const Group& group, Checker& check) {
  check.script(path + ".startupScript", group.startup_script());
  if (group.has_startup_script_timeout()) {
    check.duration(path + ".startupScriptTimeout", group.startup_script_timeout(), 1, kThirtyDays);
  }
}

void check_boot_disk(const std::string& path, const model::BootDisk& disk, Checker& check) {
  check.optional_resource_name(path + ".type", disk.type());
  check.in_range(path + ".sizeGb", disk.size_gb(), 0, INT64_MAX);
}

void check_controller(const model::Controller& controller, Checker& check) {
  if (!controller.machine_type().empty()) check.machine_type("controller.machineType", controller.machine_type());
  check_startup("controller", controller, check);
  check_boot_disk("controller.bootDisk", controller.boot_disk(), check);
}

void check_login(const model::SlurmLoginNodes& login, Checker& check) {
  const std::string path = slurm_path("loginNodes");
  if (login.has_count()) check.in_range(path + ".count", login.count(), 1, kMostLoginNodes);
  if (!login.machine_type().empty()) check.machine_type(path + ".machineType", login.machine_type());
  check.optional_resource_name(path + ".zone", login.zone());
  check_startup(path, login, check);
  check_boot_disk(path + ".bootDisk", login.boot_disk(), check);
}

class NodeSetChecker {
 public:
  NodeSetChecker(const model::Cluster& spec, bool name_is_valid, Checker& check)
      : spec_(spec), check_(check), name_is_valid_(name_is_valid), compute_ids_(keys_of(spec.compute_resources())) {}

  void check_node_set(const std::string& path, const model::SlurmNodeSet& node_set) {
    const int64_t nodes = count_nodes(path + ".staticNodeCount", node_set.static_node_count()) +
                          count_nodes(path + ".maxDynamicNodeCount", node_set.max_dynamic_node_count());
    check_id(path + ".id", node_set.id(), nodes);
    if (node_set.hosts().empty() && !is_for_hosts(spec_)) {
      check_.reference(path + ".computeId", node_set.compute_id(), compute_ids_, "compute resource");
      if (!node_set.gpus().empty()) check_gpus(path + ".gpus", node_set);
    }
    if (node_set.has_suspend_time()) check_.duration(path + ".suspendTime", node_set.suspend_time(), 1, kThirtyDays);
    check_startup(path + ".computeInstance", node_set.compute_instance(), check_);
    check_boot_disk(path + ".computeInstance.bootDisk", node_set.compute_instance().boot_disk(), check_);
  }

  const Ids& ids() const { return ids_; }

 private:
  int64_t count_nodes(const std::string& path, int64_t count) {
    const int most = is_local(spec_) ? kMostLocalNodes : kMostNodes;
    if (!check_.in_range(path, count, 0, most)) return 0;
    if (total_nodes_ <= most && total_nodes_ + count > most) {
      check_.fault(path, fmt::format("brings the cluster to {} nodes, and the most is {}{}", total_nodes_ + count, most,
                                     is_local(spec_) ? " on the local provider" : ""));
    }
    total_nodes_ += count;
    return count;
  }

  // A machine's name is CLUSTER-ID-N, so distinct ids make distinct names.
  void check_id(const std::string& path, const std::string& id, int64_t nodes) {
    const bool repeated = !id.empty() && !ids_.insert(id).second;
    if (!check_.label(path, id)) return;
    if (id == "login" || id == "controller") {
      check_.fault(path, fmt::format("{} names other machines of the cluster; choose another id", quote(id)));
    } else if (repeated) {
      check_.fault(path, fmt::format("another node set is also called {}", quote(id)));
    } else if (name_is_valid_) {
      const std::string last = fmt::format("{}-{}-{}", spec_.name(), id, std::max<int64_t>(nodes - 1, 0));
      if (last.size() <= kLongestLabel) return;
      check_.fault(
          path, fmt::format("the host name {} is longer than {} characters; shorten the id or the cluster's name", last,
                            kLongestLabel));
    }
  }

  void check_gpus(const std::string& path, const model::SlurmNodeSet& node_set) {
    // A bad machine type has its own fault, and counts here as one without GPUs.
    std::optional<resolved::Shape> shape;
    const auto resource = spec_.compute_resources().find(node_set.compute_id());
    if (resource != spec_.compute_resources().end()) {
      shape = Checker().machine_type(path, compute_of(spec_, resource->second).machine_type);
    }
    try {
      with_gpus(shape.value_or(resolved::Shape()), node_set.gpus());
    } catch (const Error& error) {
      check_.fault(path, error.what());
    }
  }

  const model::Cluster& spec_;
  Checker& check_;
  bool name_is_valid_;
  Ids compute_ids_;
  Ids ids_;
  int64_t total_nodes_ = 0;
};

void check_partition_id(const std::string& path, const std::string& id, Ids& lower_ids, Checker& check) {
  if (!check.required(path, !id.empty())) return;
  if (!is_word(id, "_-") || id.size() > kLongestLabel) {
    check.fault(path, fmt::format("{} must be at most {} letters, digits, _ and -", quote(id), kLongestLabel));
  } else if (lower(id) == "default") {
    check.fault(path, fmt::format("Slurm reserves the name {}; choose another, such as \"main\"", quote(id)));
  } else if (!lower_ids.insert(lower(id)).second) {
    check.fault(path, fmt::format("another partition is also called {}", quote(id)));
  }
}

void check_members(const std::string& path, const model::SlurmPartition& partition, const Ids& node_sets,
                   Checker& check) {
  check.required(path,
                 !partition.node_set_ids().empty() || !partition.hosts().empty() || !partition.gpu_types().empty());
  Ids members;
  for (int i = 0; i < partition.node_set_ids_size(); ++i) {
    const std::string& id = partition.node_set_ids(i);
    if (check.reference(element(path, i), id, node_sets, "node set") && !members.insert(id).second) {
      check.fault(element(path, i), fmt::format("{} is listed twice", quote(id)));
    }
  }
}

void check_partitions(const model::SlurmOrchestrator& slurm, const Ids& node_sets, Checker& check) {
  Ids ids;
  // Slurm's accounting database does not tell letter case apart.
  Ids lower_ids;
  for (int i = 0; i < slurm.partitions_size(); ++i) {
    const std::string path = element(slurm_path("partitions"), i);
    check_partition_id(path + ".id", slurm.partitions(i).id(), lower_ids, check);
    check_members(path + ".nodeSetIds", slurm.partitions(i), node_sets, check);
    ids.insert(slurm.partitions(i).id());
  }
  if (slurm.partitions().empty() && !slurm.node_sets().empty()) ids.insert(kDefaultPartition);
  if (!slurm.default_partition().empty()) {
    check.reference(slurm_path("defaultPartition"), slurm.default_partition(), ids, "partition");
  } else if (slurm.partitions_size() > 1) {
    check.fault(slurm_path("defaultPartition"), "is required with two or more partitions");
  }
}

}  // namespace

Faults validate(const model::Cluster& spec) {
  Checker check;
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  NodeSetChecker node_sets(spec, check_name(spec.name(), check), check);
  check_provider(spec, check);
  if (lower(spec.provider()) == "gce") check.refuse_host_type();
  check.optional_resource_name("project", spec.project());
  check.optional_resource_name("zone", spec.zone());
  check_controller(spec.controller(), check);
  check_resources(spec, check);
  check_login(slurm.login_nodes(), check);
  for (int i = 0; i < slurm.node_sets_size(); ++i) {
    node_sets.check_node_set(element(slurm_path("nodeSets"), i), slurm.node_sets(i));
  }
  check_mounts(spec, check);
  check_capacity_lists(spec, check);
  check_setup(spec, check);
  check_infrastructure(spec, check);
  check_partitions(slurm, node_sets.ids(), check);
  check_settings(spec, check);
  check_accounting(spec, check);
  check_job_scripts(slurm_path("prologBashScripts"), slurm.prolog_bash_scripts(), check);
  check_job_scripts(slurm_path("epilogBashScripts"), slurm.epilog_bash_scripts(), check);
  check_job_scripts(slurm_path("taskPrologBashScripts"), slurm.task_prolog_bash_scripts(), check);
  check_job_scripts(slurm_path("taskEpilogBashScripts"), slurm.task_epilog_bash_scripts(), check);
  check_beta_fields(spec, check);
  check_health(spec, check);
  check_places(spec, check);
  Faults faults = check.take_faults();
  if (is_for_gce(spec)) add_cloud_faults(spec, faults);
  return faults;
}

Faults validate_owner(const resolved::Owner& owner) {
  Checker check;
  check_login_name("owner.login", owner.login(), check);
  check_public_key("owner.sshPublicKey", owner.ssh_public_key(), check);
  return check.take_faults();
}

}  // namespace hostler
