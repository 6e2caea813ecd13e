#include "providers/hosts/survey.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/machine_layout.h"
#include "base/parallel.h"
#include "base/slurm_ports.h"
#include "hardware/shape.h"
#include "providers/hosts/checks.h"
#include "spec/machines.h"

namespace hostler::hosts {
namespace {

constexpr const char* kHeadline = "the hosts are not ready for the cluster, and none was changed:";

std::vector<resolved::MachineGroup*> groups_of(resolved::Cluster& cluster) {
  std::vector<resolved::MachineGroup*> groups{cluster.mutable_controller(), cluster.mutable_login()};
  for (resolved::MachineGroup& set : *cluster.mutable_node_sets()) groups.push_back(&set);
  return groups;
}

class Surveyor {
 public:
  Surveyor(resolved::Cluster& cluster, const SurveyRequest& request, const ProviderSite& site)
      : site_(site), access_(site), inspection_{request, cluster} {
    if (request.before == nullptr) return;
    for (const MachineSlot& slot : machine_slots(*request.before)) {
      known_by_name_.emplace(slot.name, slot);
      known_by_destination_[slot.host->destination()] = slot.host;
    }
  }

  Survey run() {
    ask_all();
    require_same_controller();
    assign_roles();
    check_machines(inspection_);
    choose_addresses(inspection_);
    check_accounts(inspection_);
    check_storage(inspection_);
    if (inspection_.faults.empty()) try_network();
    inspection_.faults.throw_if_any(kHeadline);
    fill_groups();
    choose_members(inspection_);
    return std::move(inspection_.told);
  }

  // A remedy, such as a new group for the login, may take a new connection to show.
  void hang_up() const {
    attempt_each(destinations_.size(), [this](size_t i) {
      if (!known_by_destination_.contains(destinations_[i])) access_.shell(destinations_[i]).close();
    });
  }

 private:
  Questions questions() const {
    std::set<std::string> names{"slurm"};
    for (const resolved::User& user : inspection_.cluster.users()) {
      names.insert(user.name());
      names.insert(user.groups().begin(), user.groups().end());
    }
    Questions asked{.names = {names.begin(), names.end()}};
    for (const resolved::MachineGroup* group : groups_) {
      for (const resolved::Mount& mount : group->mounts()) asked.folders.insert(mount.path());
    }
    return asked;
  }

  void ask_all() {
    std::set<std::string> seen;
    for (const resolved::MachineGroup* group : groups_) {
      for (const resolved::Host& host : group->hosts()) {
        if (seen.insert(host.destination()).second) destinations_.push_back(host.destination());
      }
    }
    const Questions asked = questions();
    std::vector<Facts> facts(destinations_.size());
    const auto errors = attempt_each(
        destinations_.size(), [&](size_t i) { facts[i] = gather_facts(access_.reach(destinations_[i]), asked); });
    for (size_t i = 0; i < destinations_.size(); ++i) {
      if (errors[i]) {
        take_silence(destinations_[i], *errors[i], i == 0);
      } else {
        take_answer(destinations_[i], std::move(facts[i]));
      }
    }
    // Every other check compares with the controller.
    if (errors.front()) inspection_.faults.throw_if_any(kHeadline);
  }

  void take_silence(const std::string& destination, const Error& error, bool is_controller) {
    const bool unreachable = error.kind() == ErrorKind::kTransient;
    if (!unreachable || is_controller || inspection_.request.before == nullptr)
      return inspection_.faults.add(
          destination, fmt::format("{}{}", unreachable ? "cannot be reached: " : "", error.what()), error.hint());
    const bool known = known_by_destination_.contains(destination);
    inspection_.incomplete |= known;
    inspection_.told.warnings.push_back(
        fmt::format("{} cannot be reached, and {}: {}", destination,
                    known ? "stays in the cluster as it was" : "is left out until a later deploy", error.what()));
  }

  void take_answer(const std::string& destination, Facts facts) {
    Surveyed found{.facts = std::move(facts)};
    // A host keeps the name that it joined under.
    const std::string name = inspection_.is_ours(found) ? found.facts.installed->name() : found.facts.name;
    if (const auto twin = index_by_name_.find(lower(name)); twin != index_by_name_.end()) {
      const Surveyed& first = inspection_.hosts[twin->second];
      if (first.facts.addresses == found.facts.addresses) {
        index_by_destination_[destination] = twin->second;
        return;
      }
      return inspection_.faults.add(destination,
                                    fmt::format("it is called {}, as is {}", name, first.host.destination()),
                                    "Give one of them another host name, with hostnamectl.");
    }
    if (const auto known = known_by_name_.find(name); known != known_by_name_.end()) {
      found.known = known->second.host;
      for (const resolved::MachineGroup* group : known->second.groups()) {
        for (const resolved::Mount& mount : group->mounts()) found.earlier_mounts.insert(mount.path());
      }
    }
    found.host.set_destination(destination);
    found.host.set_name(name);
    found.host.set_login(found.facts.login);
    found.host.set_ssh_port(found.facts.ssh_port);
    settle_hardware(found);
    index_by_name_[lower(name)] = index_by_destination_[destination] = inspection_.hosts.size();
    inspection_.hosts.push_back(std::move(found));
  }

  void settle_hardware(Surveyed& found) {
    const Hardware& hardware = found.facts.hardware;
    const bool keeps = found.known != nullptr && !hardware.gpu_fault.empty();
    *found.host.mutable_shape() = keeps                    ? found.known->shape()
                                  : found.known != nullptr ? settled_shape(found.known->shape(), hardware.shape)
                                                           : hardware.shape;
    if (keeps)
      inspection_.told.warnings.push_back(
          fmt::format("{} keeps its shape, as its GPUs cannot be listed: {}", found.name(), hardware.gpu_fault));
    const std::string& architecture = hardware.shape.architecture();
    if (program_for(architecture, site_)) return;
    inspection_.faults.add(found.name(),
                           fmt::format("it is an {} machine, and there is no hostler for that", architecture),
                           architecture == "arm64" || architecture == "x86_64"
                               ? fmt::format("Put such a build beside this program, as hostler-{}.", architecture)
                               : "hostler runs on x86_64 and arm64.");
  }

  void require_same_controller() const {
    const resolved::Cluster* before = inspection_.request.before;
    if (before == nullptr || controller_name(*before) == inspection_.controller().name()) return;
    throw Error(ErrorKind::kInvalid,
                fmt::format("the controller is {}, and cannot move to {}", controller_name(*before),
                            inspection_.controller().name()),
                fmt::format("`hostler delete {}` first; it leaves the users' files.", before->name()));
  }

  void assign_roles() {
    for (const resolved::MachineGroup* group : groups_) {
      const bool is_node_set = group != groups_[0] && group != groups_[1];
      std::set<size_t> listed;
      for (const resolved::Host& entry : group->hosts()) {
        if (!index_by_destination_.contains(entry.destination())) continue;
        const size_t index = index_by_destination_.at(entry.destination());
        Surveyed& host = inspection_.hosts[index];
        if (!listed.insert(index).second || (is_node_set && std::exchange(host.computes, true)))
          inspection_.faults.add(entry.destination(),
                                 fmt::format("it is {}, which the file lists already", host.name()),
                                 "Name each machine once.");
        if (is_node_set && host.known == nullptr && !host.facts.hardware.gpu_fault.empty())
          inspection_.faults.add(host.name(), "its GPUs cannot be listed: " + host.facts.hardware.gpu_fault,
                                 "`nvidia-smi` must work there.");
        add_mounts(*group, host);
      }
    }
  }

  void add_mounts(const resolved::MachineGroup& group, Surveyed& host) {
    for (const resolved::Mount& mount : group.mounts()) {
      const std::string& first = host.mounts.try_emplace(mount.path(), mount.storage_id()).first->second;
      if (first == mount.storage_id()) continue;
      inspection_.faults.add(
          host.name(), fmt::format("its roles mount both {} and {} at {}", first, mount.storage_id(), mount.path()),
          "Give one of them another localMount.");
    }
  }

  // Between the controller and each host that is new.
  void try_network() {
    const Surveyed& controller = inspection_.controller();
    const auto endpoint = [](const Surveyed& host, int port) {
      return fmt::format("{}:{}", host.host.address(), port);
    };
    std::vector<std::pair<const Surveyed*, Strings>> trials{{&controller, {}}};
    for (const Surveyed& host : inspection_.hosts) {
      if (&host == &controller || host.known != nullptr) continue;
      trials.push_back(
          {&host, {endpoint(controller, layout::kControllerPort), endpoint(controller, layout::kAgentHubPort)}});
      if (host.computes) trials.front().second.push_back(endpoint(host, layout::kNodePort));
    }
    if (trials.size() == 1) return;
    std::vector<Strings> blocked(trials.size());
    const auto errors = attempt_each(trials.size(), [&](size_t i) {
      blocked[i] = blocked_from(access_.shell(trials[i].first->host.destination()), trials[i].second);
    });
    for (size_t i = 0; i < trials.size(); ++i) {
      if (errors[i]) inspection_.faults.add(trials[i].first->name(), errors[i]->what(), errors[i]->hint());
      if (blocked[i].empty()) continue;
      std::ranges::sort(blocked[i]);
      inspection_.faults.add(
          trials[i].first->name(), "it cannot connect to " + some_hosts(blocked[i]),
          "Let the hosts' firewalls pass all TCP between them, or choose another network with hostNetwork.");
    }
  }

  void fill_groups() {
    // By name, for a host's roles may reach it by different destinations.
    std::map<std::string, resolved::Place> places;
    for (resolved::MachineGroup* group : groups_) {
      google::protobuf::RepeatedPtrField<resolved::Host> listed;
      listed.Swap(group->mutable_hosts());
      for (const resolved::Host& entry : listed) {
        if (const auto index = index_by_destination_.find(entry.destination()); index != index_by_destination_.end()) {
          *group->add_hosts() = inspection_.hosts[index->second].host;
        } else if (known_by_destination_.contains(entry.destination())) {
          *group->add_hosts() = *known_by_destination_.at(entry.destination());
        } else {
          continue;
        }
        if (entry.has_place()) places[group->hosts().rbegin()->name()] = entry.place();
      }
      group->set_static_count(group->hosts_size());
    }
    for (resolved::MachineGroup* group : groups_) {
      for (resolved::Host& host : *group->mutable_hosts()) {
        host.clear_place();
        if (places.contains(host.name())) *host.mutable_place() = places.at(host.name());
      }
    }
    if (!inspection_.cluster.login().hosts().empty()) return;
    throw Error(ErrorKind::kFailed, "no login host can be reached, and none was changed");
  }

  const ProviderSite& site_;
  Access access_;
  Inspection inspection_;
  // The controller's, the login nodes', then the node sets'.
  std::vector<resolved::MachineGroup*> groups_ = groups_of(inspection_.cluster);
  Strings destinations_;
  std::map<std::string, MachineSlot> known_by_name_;
  std::map<std::string, const resolved::Host*> known_by_destination_;
  // Into the inspection's hosts.
  std::map<std::string, size_t> index_by_name_;
  std::map<std::string, size_t> index_by_destination_;
};

}  // namespace

Survey survey_hosts(resolved::Cluster& wanted, const SurveyRequest& request, const ProviderSite& site) {
  Surveyor surveyor(wanted, request, site);
  try {
    return surveyor.run();
  } catch (const Error&) {
    surveyor.hang_up();
    throw;
  }
}

}  // namespace hostler::hosts
