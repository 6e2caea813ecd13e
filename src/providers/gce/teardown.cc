#include "providers/gce/teardown.h"

#include <fmt/core.h>

#include <thread>

#include "base/parallel.h"
#include "providers/gce/accounts.h"
#include "providers/gce/networks.h"
#include "spec/checker.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

// Lists lag behind what was made, so they must be empty for this long.
constexpr Duration kQuietTime = 4s;
constexpr int kQuietLists = 3;
// For what is in use by something that no list shows yet.
constexpr Duration kPatience = 30s;
constexpr Duration kLongestDelete = 3h;

// Kinds of one stage go at the same time.
int stage_of(Kind kind) {
  if (kind <= Kind::kInstance) return static_cast<int>(kind);
  if (kind <= Kind::kAccount) return 2;
  return kind <= Kind::kAddress ? 3 : static_cast<int>(kind);
}

// A group cannot go while it waits for machines.
void cancel_resize_requests(Client& client, const std::string& group) {
  for (const Json& request : client.list(Api::kComputeBeta, group + "/resizeRequests")) {
    if (request["state"].text() != "ACCEPTED" && request["state"].text() != "CREATING") continue;
    client.change(
        {.api = Api::kComputeBeta, .path = fmt::format("{}/resizeRequests/{}/cancel", group, request["name"].text())});
  }
}

class Deletion {
 public:
  Deletion(Project& project, const Report& report) : project_(project), report_(report) {}

  // Each is started before any is awaited, so that thousands take the time of one.
  void delete_stage(const std::vector<Resource>& resources) {
    report_("deleting " + join(count_by_kind(resources), ", "));
    revoke(resources);
    std::vector<Json> operations(resources.size());
    Tasks starts;
    Tasks ends;
    for (size_t i = 0; i < resources.size(); ++i) {
      starts.emplace_back([&, i] { attempt(resources[i], [&] { operations[i] = start(resources[i]); }); });
      ends.emplace_back([&, i] {
        if (!operations[i].is_null()) attempt(resources[i], [&] { finish(resources[i], operations[i]); });
      });
    }
    together(starts);
    together(ends);
  }

  void delete_all(const std::vector<Resource>& resources) {
    failures.clear();
    std::map<int, std::vector<Resource>> stages;
    for (const Resource& resource : resources) stages[stage_of(resource.kind)].push_back(resource);
    taken_along.clear();
    for (auto& [stage, members] : stages) {
      std::erase_if(members, [&](const Resource& one) { return taken_along.contains(one.address.path); });
      if (members.empty()) continue;
      delete_stage(members);
      for (const Resource& member : members) note_disks_of(member);
    }
  }

  // By path.
  std::map<std::string, Error> failures;
  // The disks that should have gone with their instances, and were not asked to.
  Ids taken_along;

 private:
  void note_disks_of(const Resource& resource) {
    if (resource.kind != Kind::kInstance || failures.contains(resource.address.path)) return;
    for (const Json& disk : resource.json["disks"].items()) {
      if (disk["autoDelete"].flag()) taken_along.insert(resource_path(disk["source"].text()));
    }
  }

  void attempt(const Resource& resource, const std::function<void()>& act) {
    try {
      act();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled || error.kind() == ErrorKind::kUnauthenticated) throw;
      if (error.kind() == ErrorKind::kNotFound) return;
      const std::lock_guard held(mutex_);
      failures.emplace(resource.address.path,
                       Error(error.kind(), fmt::format("{}: {}", resource.title(), error.what()), error.hint()));
    }
  }

  void revoke(const std::vector<Resource>& resources) {
    Strings emails;
    for (const Resource& resource : resources) {
      if (resource.kind == Kind::kAccount) emails.push_back(resource.name());
    }
    if (!emails.empty()) revoke_roles(project_, emails, report_);
  }

  // Its operation, if it has one.
  Json start(const Resource& resource) {
    Client& client = project_.client();
    const Call call{.api = resource.address.api, .method = "DELETE", .path = resource.address.path};
    if (resource.kind == Kind::kGroup) cancel_resize_requests(client, call.path);
    if (resource.json["purpose"].text() == "VPC_PEERING") {
      const std::lock_guard held(connections_);
      end_service_access(project_, resource.json, report_);
    }
    if (resource.kind == Kind::kBucket) delete_bucket(project_, resource.json);
    if (resource.kind == Kind::kAccount) client.send(call);
    return resource.kind == Kind::kBucket || resource.kind == Kind::kAccount ? Json() : client.start(call);
  }

  void finish(const Resource& resource, const Json& operation) {
    if (const auto failure = error_of_operation(project_.client().await(resource.address.api, operation)))
      throw Error(*failure);
  }

  Project& project_;
  const Report& report_;
  std::mutex mutex_;
  std::mutex connections_;
};

class Teardown {
 public:
  Teardown(Project& project, bool keep_storage, const Report& report)
      : project_(project), keep_storage_(keep_storage), report_(report) {}

  Strings run() {
    look();
    require_unprotected();
    stop_steward();
    const auto began = Clock::now();
    auto changed = began;
    Ids last_left;
    for (int quiet = 0;; std::this_thread::sleep_for(quiet > 0 ? 1s : 200ms)) {
      look();
      Ids left;
      for (const Resource& resource : doomed_) left.insert(resource.address.path);
      if (left != std::exchange(last_left, left) || is_busy()) changed = Clock::now();
      quiet = left.empty() ? quiet + 1 : 0;
      if (quiet >= kQuietLists && Clock::now() > changed + kQuietTime) return notes();
      if (left.empty()) report_("making sure that nothing is left");
      deletion_.delete_all(doomed_);
      for (const std::string& path : left) {
        if (!deletion_.failures.contains(path) && !deletion_.taken_along.contains(path))
          gone_.insert(identity_of(path));
      }
      if (!deletion_.failures.empty())
        judge(Clock::now() > changed + kPatience || Clock::now() > began + kLongestDelete);
    }
  }

 private:
  // A stale list still shows what has gone, and a request that was under way may make another of the same name.
  std::string identity_of(const std::string& path) const { return path + " " + births_.at(path); }

  // The lists, and what they should show and may not yet.
  void look() {
    Inventory inventory = take_inventory(project_, &project_.mark());
    unseen_ = inventory.unseen;
    Ids listed;
    for (const Resource& resource : inventory.resources) listed.insert(resource.address.path);
    std::vector<Resource> planned = std::exchange(unlisted_, {});
    Tasks tasks;
    for (Resource& resource : planned) {
      if (!listed.insert(resource.address.path).second) continue;
      tasks.emplace_back([&] { resource.json = find_unless_disabled(resource.address); });
    }
    together(tasks);
    for (Resource& resource : planned) {
      if (resource.json.is_null()) continue;
      unlisted_.push_back({resource.kind, resource.address});
      inventory.resources.push_back(std::move(resource));
    }
    sort_out(inventory.resources);
  }

  Json find_unless_disabled(const Address& address) {
    try {
      return project_.client().find(address.api, address.path).value_or(Json());
    } catch (const Error& error) {
      // Another customer's bucket of that name is refused too.
      if (!is_disabled_api(error) && (address.api != Api::kStorage || error.kind() != ErrorKind::kDenied)) throw;
      return {};
    }
  }

  void sort_out(const std::vector<Resource>& resources) {
    doomed_.clear();
    foreign_rules_.clear();
    for (const Resource& resource : resources) {
      const bool is_own = project_.mark().is_on(resource.json);
      if (is_own && keep_storage_ && resource.holds_files()) needed_networks_.insert(resource.network_name());
      if (!is_own && resource.kind == Kind::kFirewall) foreign_rules_.push_back(resource);
    }
    needed_networks_.erase("");
    for (const Resource& resource : resources) {
      if (!project_.mark().is_on(resource.json)) continue;
      const std::string& path = resource.address.path;
      births_[path] = resource.json["id"].dump() + resource.json["creationTimestamp"].text();
      // A router's NAT is billed, and storage does not need it.
      const bool needed = resource.kind != Kind::kRouter && needed_networks_.contains(resource.network_name());
      // A machine's disk goes with it, unless the file says that it outlives it.
      const bool is_machines = resource.kind == Kind::kDisk && resource.role() != "state";
      if (needed || (keep_storage_ && (resource.holds_files() || is_machines))) {
        kept_.insert_or_assign(path, resource);
      } else if (!gone_.contains(identity_of(path))) {
        doomed_.push_back(resource);
      }
    }
  }

  void require_unprotected() const {
    for (const Resource& resource : doomed_) {
      if (!resource.is_protected()) continue;
      throw Error(ErrorKind::kWrongState, fmt::format("the {} is protected from deletion", resource.title()),
                  "Lift the protection, or pass --keep-storage.");
    }
  }

  // What it has already asked for must arrive before it can be deleted.
  void stop_steward() {
    std::vector<Resource> controllers = doomed_;
    std::erase_if(controllers,
                  [](const Resource& one) { return one.kind != Kind::kInstance || one.role() != "controller"; });
    if (controllers.empty()) return;
    deletion_.delete_all(controllers);
    if (!deletion_.failures.empty()) return;
    gone_.insert(identity_of(controllers[0].address.path));
    const std::string& steward = controllers[0].json["serviceAccounts"].item(0)["email"].text();
    const auto deadline = Clock::now() + 3min;
    wait_for("the steward's last requests", 1h, report_, [&] {
      const Json::Items operations =
          project_.client().list_aggregated(project_.id(), "operations", {{"filter", "status != DONE"}});
      return Clock::now() > deadline || std::ranges::none_of(operations, [&](const Json& operation) {
               return operation["user"].text() == steward && !is_done(operation) &&
                      lower(operation["operationType"].text()).ends_with("insert");
             });
    });
  }

  bool is_busy() const {
    return std::ranges::any_of(doomed_, [](const Resource& resource) {
      const std::string& state = resource.json["state"].text();
      return state == "CREATING" || state == "DELETING" || state == "UPDATING" ||
             resource.json["status"].text() == "PENDING";
    });
  }

  // Throws if trying again is no use.
  void judge(bool out_of_patience) const {
    Strings causes;
    Ids remedies;
    bool may_pass = false;
    for (const Resource& resource : doomed_) {
      const auto failure = deletion_.failures.find(resource.address.path);
      if (failure == deletion_.failures.end()) continue;
      Strings rules;
      for (const Resource& rule : foreign_rules_) {
        if (resource.kind == Kind::kNetwork && rule.network_name() == resource.name()) rules.push_back(rule.name());
      }
      if (rules.empty()) {
        causes.emplace_back(failure->second.what());
        remedies.insert(failure->second.hint());
        may_pass |= failure->second.kind() != ErrorKind::kDenied;
        continue;
      }
      causes.push_back(fmt::format("{}: it has {} that hostler did not make: {}", resource.title(),
                                   counted(std::ssize(rules), "firewall rule"), join(rules, ", ")));
      remedies.insert(fmt::format("If they may go: gcloud compute firewall-rules delete {} --project {}",
                                  join(rules, " "), project_.id()));
    }
    if (may_pass && !out_of_patience) return;
    remedies.erase("");
    throw Error(ErrorKind::kWrongState, "all is deleted but:\n" + indent(last_lines(join(causes, "\n"), 20), "  "),
                fmt::format("{}{}Then run `hostler delete {}` again.", join(remedies, "\n"),
                            remedies.empty() ? "Remove what still uses it. " : "\n", project_.mark().cluster));
  }

  Strings notes() {
    Tasks tasks;
    for (auto& entry : kept_)
      tasks.emplace_back([this, &kept = entry.second] { kept.json = find_unless_disabled(kept.address); });
    together(tasks);
    std::erase_if(kept_, [](const auto& entry) { return entry.second.json.is_null(); });
    Strings lines;
    for (const auto& [path, resource] : kept_) {
      if (resource.holds_files() || resource.kind == Kind::kDisk)
        lines.push_back(fmt::format("Kept, and still billed: the {} ({}).", resource.title(), path));
      if (resource.kind == Kind::kNetwork)
        lines.push_back(fmt::format("Kept, because that storage needs it: the {}.", resource.title()));
    }
    if (!kept_.empty()) {
      lines.push_back(fmt::format("`hostler delete {} --provider gce --project {}` deletes what was kept.",
                                  project_.mark().uid, project_.id()));
    }
    for (const auto& [kind, cause] : unseen_)
      lines.push_back(fmt::format("No {} could be looked for: {}", noun_of(kind), cause));
    return lines;
  }

  Project& project_;
  bool keep_storage_;
  const Report& report_;
  Deletion deletion_{project_, report_};
  std::vector<Resource> unlisted_ = planned_resources(project_);
  std::vector<Resource> doomed_;
  std::vector<Resource> foreign_rules_;
  std::map<std::string, Resource> kept_;
  std::map<std::string, std::string> births_;
  std::map<Kind, std::string> unseen_;
  Ids needed_networks_;
  Ids gone_;
};

}  // namespace

Strings tear_down(Project& project, bool keep_storage, const Report& report) {
  return Teardown(project, keep_storage, report).run();
}

std::vector<Resource> surplus_resources(Project& project) {
  Ids planned;
  for (const Resource& resource : planned_resources(project)) planned.insert(resource.address.path);
  std::vector<Resource> surplus = take_inventory(project, &project.mark()).resources;
  std::erase_if(surplus, [&](const Resource& one) {
    const bool stewards = one.kind == Kind::kGroup || one.kind == Kind::kTemplate || one.kind == Kind::kPolicy ||
                          (one.kind == Kind::kInstance && one.role() != "nfs" && one.role() != "builder");
    return stewards || one.kind == Kind::kDisk || one.holds_files() || planned.contains(one.address.path) ||
           !project.mark().is_on(one.json);
  });
  return surplus;
}

Strings delete_resources(Project& project, const std::vector<Resource>& resources, const Report& report) {
  Deletion deletion(project, report);
  deletion.delete_all(resources);
  Strings causes;
  for (const auto& [path, error] : deletion.failures) causes.emplace_back(error.what());
  return causes;
}

}  // namespace hostler::gce
