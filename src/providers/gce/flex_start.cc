#include "providers/gce/flex_start.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/crypto.h"
#include "base/log.h"
#include "spec/cloud_names.h"
#include "spec/names.h"

// Only the beta API lets a resize request name its instances.
namespace hostler::gce {
namespace {

constexpr const char* kRequest = "nodes";

std::string request_path(const std::string& group) { return fmt::format("{}/resizeRequests/{}", group, kRequest); }

std::string first_message(const Json& error) {
  const Json& first = error["errors"].item(0);
  return printable(first["message"].text().empty() ? first["code"].text() : first["message"].text());
}

bool is_open(const Json& request) {
  const std::string& state = request["state"].text();
  return state != "SUCCEEDED" && state != "FAILED" && state != "CANCELLED";
}

}  // namespace

Json template_body(const InstanceRecipe& recipe) {
  // A workload policy is the group's, and not the template's.
  InstanceRecipe without_policy = recipe;
  without_policy.policy.clear();
  Json properties = instance_properties(without_policy);
  const std::string revision = fingerprint(properties.dump()).substr(0, 8);
  return {{"name", cloud_name(recipe.cluster.name(), recipe.group.id() + "-" + revision)},
          {"description", Mark::of(recipe.cluster).description()},
          {"properties", std::move(properties)}};
}

void FlexStart::request(const InstanceRecipe& recipe, const Strings& names) {
  const std::string& project = recipe.cluster.project();
  const std::string& zone = recipe.offer.zone();
  const Json made_from = template_body(recipe);
  const SharedResources::Lease lease = shared_.ensure(global_path(project, "instanceTemplates"), made_from);

  const std::string name = cloud_name(recipe.cluster.name(), recipe.group.id() + "-" + random_hex(4));
  const std::string path = zonal_path(project, zone, "instanceGroupManagers", name);
  Json group{{"name", name},
             {"description", Mark::of(recipe.cluster).description()},
             {"baseInstanceName", cloud_name(recipe.cluster.name(), recipe.group.id(), 58)},
             {"instanceTemplate", global_path(project, "instanceTemplates", made_from["name"].text())},
             {"targetSize", 0},
             {"instanceLifecyclePolicy", {{"defaultActionOnFailure", "DO_NOTHING"}}}};
  if (!recipe.policy.empty()) {
    group.at("resourcePolicies").at("workloadPolicy") =
        regional_path(project, region_of(zone), "resourcePolicies", recipe.policy);
  }
  Json resize{{"name", kRequest},
              {"requestedRunDuration", {{"seconds", std::to_string(recipe.offer.max_run_seconds())}}}};
  for (const std::string& machine : names) resize.at("instances").add({{"name", machine}});

  {
    const std::scoped_lock lock(mutex_);
    groups_[path] = {.names = names, .resources = {made_from["name"].text(), recipe.policy}};
  }
  try {
    client_.change(
        {.api = Api::kComputeBeta, .path = zonal_path(project, zone, "instanceGroupManagers"), .body = group});
    client_.change({.api = Api::kComputeBeta, .path = path + "/resizeRequests", .body = resize});
  } catch (const Error& error) {
    // After a passing fault, the next poll finds the request or finds that there is none.
    settle(path,
           [&](Group& made) { made.stage = error.kind() == ErrorKind::kTransient ? Stage::kQueued : Stage::kEnded; });
    throw;
  }
  settle(path, [](Group& made) { made.stage = Stage::kQueued; });
}

void FlexStart::discover(const std::string& project, const Mark& mark) {
  for (const Json& group : client_.list_aggregated(project, "instanceGroupManagers")) {
    if (!mark.is_on(group)) continue;
    const std::scoped_lock lock(mutex_);
    groups_.try_emplace(
        resource_path(group["selfLink"].text()),
        Group{.stage = Stage::kQueued,
              .resources = {std::string(last_name(group["instanceTemplate"].text())),
                            std::string(last_name(group["resourcePolicies"]["workloadPolicy"].text()))}});
  }
}

bool FlexStart::poll(const std::function<void(const Strings& names)>& arrived) {
  bool ended = false;
  for (const auto& [path, known] : groups()) {
    if (known.stage != Stage::kQueued) continue;
    const std::optional<Json> found = client_.find(Api::kComputeBeta, request_path(path));
    const Json request = found.value_or(Json{{"state", "CANCELLED"}});
    Strings names = known.names;
    if (names.empty()) {
      for (const Json& instance : request["instances"].items()) names.push_back(instance["name"].text());
    }
    if (request["state"].text() == "SUCCEEDED") arrived(names);
    // A refusal that an earlier run got is no news to anyone.
    const bool refused = request["state"].text() == "FAILED" && !known.names.empty();
    ended |= !is_open(request);
    settle(path, [&](Group& group) {
      if (group.stage != Stage::kQueued) return;
      group.names = names;
      group.stage = is_open(request) ? Stage::kQueued : refused ? Stage::kRefused : Stage::kEnded;
      group.message = first_message(refused ? request["status"]["error"] : request["status"]["lastAttempt"]["error"]);
    });
  }
  return ended;
}

std::vector<rpc::Machine> FlexStart::queued() const {
  const std::scoped_lock lock(mutex_);
  std::vector<rpc::Machine> machines;
  for (const auto& [path, group] : groups_) {
    if (group.stage != Stage::kQueued && group.stage != Stage::kRefused) continue;
    for (const std::string& name : group.names) {
      rpc::Machine& machine = machines.emplace_back();
      machine.set_name(name);
      machine.set_queued(group.stage == Stage::kQueued);
      machine.set_refused(group.stage == Stage::kRefused);
      machine.set_message(group.message);
    }
  }
  return machines;
}

void FlexStart::cancel(const std::string& path) {
  try {
    client_.change({.api = Api::kComputeBeta, .path = request_path(path) + "/cancel"});
  } catch (const Error&) {
    const std::optional<Json> request = client_.find(Api::kComputeBeta, request_path(path));
    if (request && is_open(*request)) throw;
    // It was met a moment ago, and the next poll tells of its machines.
    if (request && (*request)["state"].text() == "SUCCEEDED") return;
  }
  settle(path, [](Group& group) { group.stage = Stage::kEnded; });
}

Strings FlexStart::members(const std::string& path) {
  // A group that has not asked for pages gets one list.
  const Json reply = client_.send({.path = path + "/listManagedInstances"});
  Strings links;
  for (const Json& member : reply["managedInstances"].items()) links.push_back(member["instance"].text());
  return links;
}

std::set<std::string> FlexStart::withdraw(const std::set<std::string>& names) {
  const auto is_named = [&](std::string_view link) { return names.contains(std::string(last_name(link))); };
  std::set<std::string> deleting;
  for (const auto& [path, group] : groups()) {
    if (group.stage == Stage::kBeingMade || std::ranges::none_of(group.names, is_named)) continue;
    if (group.stage == Stage::kQueued) cancel(path);
    if (group.stage == Stage::kEnded) {
      Strings links;
      try {
        links = members(path);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kNotFound) throw;
      }
      std::erase_if(links, std::not_fn(is_named));
      if (!links.empty()) {
        client_.change({.path = path + "/deleteInstances",
                        .body = {{"instances", Json::list(links)}, {"skipInstancesOnValidationError", true}}});
      }
      for (const std::string& link : links) deleting.emplace(last_name(link));
    }
    settle(path, [&](Group& known) {
      std::erase_if(known.names, is_named);
      if (known.names.empty() && known.stage == Stage::kRefused) known.stage = Stage::kEnded;
    });
  }
  return deleting;
}

bool FlexStart::delete_idle_groups(const std::function<bool(const std::string& name)>& exists) {
  bool all_gone = true;
  for (const auto& [path, group] : groups()) {
    if (group.stage != Stage::kEnded || std::ranges::any_of(group.names, exists)) continue;
    try {
      // Deleting a group deletes its instances, so the group itself must say that it has none.
      if (!members(path).empty()) {
        all_gone = false;
        continue;
      }
      client_.remove(Api::kCompute, path);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) {
        log("{} stays for now: {}", path, error.what());
        all_gone = false;
        continue;
      }
    }
    const std::scoped_lock lock(mutex_);
    groups_.erase(path);
  }
  return all_gone;
}

std::set<std::string> FlexStart::resources_in_use() const {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> names;
  for (const auto& [path, group] : groups_) names.insert(group.resources.begin(), group.resources.end());
  return names;
}

std::map<std::string, FlexStart::Group> FlexStart::groups() const {
  const std::scoped_lock lock(mutex_);
  return groups_;
}

void FlexStart::settle(const std::string& path, const std::function<void(Group&)>& change) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = groups_.find(path); found != groups_.end()) change(found->second);
}

}  // namespace hostler::gce
