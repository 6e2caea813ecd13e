#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "providers/fleet.h"
#include "providers/gce/instance.h"
#include "providers/gce/shared_resources.h"

namespace hostler::gce {

inline constexpr size_t kMostInGroup = 1000;

// For instanceTemplates.insert. Its name depends on its content.
Json template_body(const InstanceRecipe& recipe);

// Flex-start's machines come through Google's queue: each request is a resize request of an instance group of its own,
// which is deleted when it has neither machines nor a request that waits. Any thread may call it.
class FlexStart {
 public:
  FlexStart(Client& client, SharedResources& shared) : client_(client), shared_(shared) {}

  // Returns once the request is in the queue. The recipe's policy is a workload policy.
  void request(const InstanceRecipe& recipe, const Strings& names);
  // Finds the groups of an earlier run.
  void discover(const std::string& project, const Mark& mark);
  // Looks at the open requests. `arrived` hears of a request's machines before they leave the queue.
  // Returns whether one has ended.
  bool poll(const std::function<void(const Strings& names)>& arrived);

  // Those that wait, and those that were turned down.
  std::vector<rpc::Machine> queued() const;
  // Cancels the requests that have any of these machines, for all of their machines, and has the groups delete those
  // that exist. Returns the latter.
  std::set<std::string> withdraw(const std::set<std::string>& names);

  // Returns false if a group that is of no more use has to stay for now.
  bool delete_idle_groups(const std::function<bool(const std::string& name)>& exists);
  // The templates and policies of its groups, by name.
  std::set<std::string> resources_in_use() const;

 private:
  enum class Stage { kBeingMade, kQueued, kRefused, kEnded };
  struct Group {
    Stage stage = Stage::kBeingMade;
    Strings names;
    std::string message;
    std::set<std::string> resources;
  };

  std::map<std::string, Group> groups() const;
  void settle(const std::string& path, const std::function<void(Group&)>& change);
  void cancel(const std::string& path);
  Strings members(const std::string& path);

  Client& client_;
  SharedResources& shared_;
  mutable std::mutex mutex_;
  // By path.
  std::map<std::string, Group> groups_;
};

}  // namespace hostler::gce
