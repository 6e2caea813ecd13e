#include "providers/gce/node_pool.h"

#include <algorithm>
#include <thread>

#include "base/log.h"
#include "base/parallel.h"
#include "spec/cloud_names.h"

namespace hostler::gce {
namespace {

// The cluster's NFS servers and image builders bear its mark too, and are the director's.
bool is_machine(const Json& instance, const Mark& mark) {
  const std::string& role = instance["labels"][kRoleLabel].text();
  return mark.is_on(instance) && (role == "compute" || role == "login" || role == "controller");
}

}  // namespace

NodePool::NodePool(const resolved::Cluster& cluster)
    : project_(cluster.project()),
      mark_(Mark::of(cluster)),
      client_({.endpoints = Endpoints::of(cluster.cloud()), .identity = Identity::kMachine}) {}

void NodePool::add_zones(const resolved::Cluster& cluster) {
  const std::scoped_lock lock(mutex_);
  const auto add = [this](const resolved::MachineGroup& group) {
    for (const resolved::Offer& offer : group.offers()) zones_.insert(offer.zone());
    zones_.insert(group.cloud().placement().zones().begin(), group.cloud().placement().zones().end());
  };
  add(cluster.controller());
  add(cluster.login());
  std::ranges::for_each(cluster.node_sets(), add);
  for (const resolved::HeldNodes& held : cluster.held_nodes()) add(held.group());
}

std::string NodePool::path_of(const Instance& instance) const {
  return zonal_path(project_, instance.zone, "instances", instance.name);
}

std::vector<Instance> NodePool::list_instances() {
  // An instance's metadata alone is some kilobytes.
  constexpr const char* kFields =
      "nextPageToken,items/*/instances(name,id,zone,status,labels,resourcePolicies,networkInterfaces/networkIP,"
      "scheduling/onHostMaintenance,resourceStatus(physicalHost,physicalHostTopology,upcomingMaintenance))";
  std::vector<Instance> listed;
  Query query{{"filter", mark_.filter()}, {"maxResults", "500"}, {"fields", kFields}, {"returnPartialSuccess", "true"}};
  do {
    const Json page = client_.get(Api::kCompute, "projects/" + project_ + "/aggregated/instances", query);
    for (const auto& [scope, lists] : page["items"].members()) {
      for (const Json& instance : lists["instances"].items()) {
        if (is_machine(instance, mark_)) listed.push_back(Instance::of(instance));
      }
    }
    query["pageToken"] = page["nextPageToken"].text();
  } while (!query["pageToken"].empty());
  return listed;
}

std::optional<Instance> NodePool::look_up(const Roster::Question& question) {
  std::set<std::string> zones{question.zone};
  if (question.zone.empty()) {
    const std::scoped_lock lock(mutex_);
    zones = zones_;
  }
  for (const std::string& zone : zones) {
    const std::optional<Json> found = client_.find(Api::kCompute, path_of({question.name, zone}));
    if (found && is_machine(*found, mark_)) return Instance::of(*found);
  }
  return std::nullopt;
}

void NodePool::answer(const std::vector<Roster::Question>& questions) {
  in_parallel(questions.size(), [&](size_t i) {
    const std::optional<Instance> found = look_up(questions[i]);
    const bool surplus = roster_.take_answer(questions[i], found, unix_seconds());
    if (surplus) {
      const std::scoped_lock lock(mutex_);
      surplus_.insert(path_of(*found));
    }
    if (surplus || !found) untidy_ = true;
  });
}

void NodePool::settle_doubts(const Strings& names) { answer(roster_.open_questions(names)); }

void NodePool::poll() {
  if (Clock::now() >= next_discovery_) {
    flex_start_.discover(project_, mark_);
    shared_.discover(project_, mark_);
    next_discovery_ = Clock::now() + 5min;
    untidy_ = true;
  }
  const bool request_ended = flex_start_.poll([this](const Strings& names) {
    for (const std::string& name : names) roster_.doubt(name);
    settle_doubts(names);
  });
  if (request_ended) untidy_ = true;
  answer(roster_.take_list(list_instances(), unix_seconds()));
  polled_ = true;
}

std::vector<rpc::Machine> NodePool::machines() const {
  // In this order, a machine that leaves the queue meanwhile is seen twice rather than not at all.
  std::map<std::string, rpc::Machine> by_name;
  for (rpc::Machine& machine : flex_start_.queued()) by_name[machine.name()] = std::move(machine);
  for (const Instance& instance : roster_.instances()) {
    rpc::Machine& machine = by_name[instance.name];
    // A group's instances are listed while their request may yet be undone.
    if (machine.queued()) continue;
    machine.Clear();
    machine.set_name(instance.name);
    machine.set_running(instance.runs());
    machine.set_queued(instance.status == "PENDING");
    machine.set_address(instance.address);
    if (instance.place.ByteSizeLong() > 0) *machine.mutable_place() = instance.place;
    machine.set_maintenance_start(instance.maintenance_start);
    machine.set_maintenance_end(instance.maintenance_end);
    if (!machine.running() && !machine.queued()) machine.set_message(instance.status);
  }
  std::vector<rpc::Machine> all;
  for (auto& [name, machine] : by_name) all.push_back(std::move(machine));
  return all;
}

void NodePool::await_deletion(const Instance& instance, const Json& operation) {
  if (!operation.is_null()) {
    const std::optional<Error> error = error_of_operation(client_.await(Api::kCompute, operation));
    if (error && error->kind() != ErrorKind::kNotFound) throw Error(*error);
    return;
  }
  // A group's operation ends when the deletion is planned.
  const auto began = Clock::now();
  while (client_.find(Api::kCompute, path_of(instance))) {
    if (Clock::now() - began > 15min) throw Error(ErrorKind::kTransient, "its instance group has not deleted it");
    std::this_thread::sleep_for(std::clamp<Clock::duration>((Clock::now() - began) / 4, 200ms, 10s));
  }
}

Failures NodePool::delete_machines(const Strings& names) {
  untidy_ = true;
  const std::set<std::string> by_group = flex_start_.withdraw({names.begin(), names.end()});
  settle_doubts(names);
  // Only what the roster has is known to bear the mark.
  std::vector<Instance> doomed;
  for (const std::string& name : names) {
    if (auto instance = roster_.find(name)) doomed.push_back(std::move(*instance));
  }
  // All are begun before any is awaited, for each takes a minute.
  std::vector<Json> operations(doomed.size());
  std::vector<Failures> failures(doomed.size());
  in_parallel(doomed.size(), [&](size_t i) {
    if (by_group.contains(doomed[i].name)) return;
    note_failure(failures[i], {doomed[i].name},
                 [&] { operations[i] = client_.start({.method = "DELETE", .path = path_of(doomed[i])}); });
  });
  in_parallel(doomed.size(), [&](size_t i) {
    if (failures[i].empty())
      note_failure(failures[i], {doomed[i].name}, [&] { await_deletion(doomed[i], operations[i]); });
    std::erase_if(failures[i], [](const auto& failure) { return failure.second.kind() == ErrorKind::kNotFound; });
    if (failures[i].empty()) roster_.note_deleted(doomed[i].name);
  });
  untidy_ = true;
  Failures all;
  for (Failures& one : failures) all.merge(one);
  return all;
}

void NodePool::tidy() {
  if (!polled_ || !untidy_.exchange(false)) return;
  std::unique_lock lock(mutex_);
  const std::set<std::string> surplus = std::exchange(surplus_, {});
  lock.unlock();
  for (const std::string& path : surplus) {
    // The roster may have come to count on it.
    const std::optional<Instance> kept = roster_.find(path_part(path, "instances"));
    if (!kept || kept->zone.empty() || path_of(*kept) == path) continue;
    log("deleting {}, which has the name of another machine", path);
    client_.remove(Api::kCompute, path);
  }
  const bool groups_gone =
      flex_start_.delete_idle_groups([this](const std::string& name) { return roster_.find(name).has_value(); });
  std::set<std::string> in_use = flex_start_.resources_in_use();
  for (const Instance& instance : roster_.instances()) in_use.insert(instance.policy);
  if (!shared_.delete_unused(in_use) || !groups_gone) untidy_ = true;
}

}  // namespace hostler::gce
