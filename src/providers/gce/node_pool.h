#pragma once

#include <atomic>
#include <functional>
#include <set>

#include "providers/gce/flex_start.h"
#include "providers/gce/roster.h"

namespace hostler::gce {

// A cluster's instances in Compute Engine, and all that is made for their sake. Any thread may call it.
class NodePool {
 public:
  explicit NodePool(const resolved::Cluster& cluster);

  Client& client() { return client_; }
  Roster& roster() { return roster_; }
  SharedResources& shared() { return shared_; }
  FlexStart& flex_start() { return flex_start_; }

  // Its zones are searched from now on for an instance whose place is not known.
  void add_zones(const resolved::Cluster& cluster);
  std::string path_of(const Instance& instance) const;

  // One look at the cloud.
  void poll();
  // Until then, nothing may be made or deleted: what an earlier run left is not known.
  bool has_polled() const { return polled_; }
  // Asks for those among the names whose place is not known.
  void settle_doubts(const Strings& names);
  // What the last look and all changes since add up to.
  std::vector<rpc::Machine> machines() const;

  Failures delete_machines(const Strings& names);
  // Deletes the groups, templates and policies that no machine needs, if there may be any.
  void tidy();
  void note_untidy() { untidy_ = true; }

 private:
  std::vector<Instance> list_instances();
  std::optional<Instance> look_up(const Roster::Question& question);
  void answer(const std::vector<Roster::Question>& questions);
  void await_deletion(const Instance& instance, const Json& operation);

  const std::string project_;
  const Mark mark_;
  Client client_;
  Roster roster_;
  SharedResources shared_{client_};
  FlexStart flex_start_{client_, shared_};

  std::mutex mutex_;
  std::set<std::string> zones_;
  // Second instances of a name, which a request whose outcome was never learnt can leave in another zone.
  std::set<std::string> surplus_;
  std::atomic<bool> polled_ = false;
  std::atomic<bool> untidy_ = true;
  Clock::time_point next_discovery_;
};

}  // namespace hostler::gce
