#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/workers.h"
#include "providers/fleet.h"

namespace hostler::steward {

// Takes credentials to the machines of a fleet that hands them over after the boot, a few at a time. Only the loop's
// thread may call it.
class Courier {
 public:
  using Issue = std::function<std::string(const std::string& identity)>;
  struct Outcome {
    std::string name;
    std::string identity;
    // The machine will never take them.
    std::optional<Error> failure;
  };

  Courier(Fleet& fleet, Issue issue, Doorbell& loop);

  // Tries once, unless a try is under way or the last was too recent. The pause grows with the machine's age.
  void visit(const std::string& name, const std::string& identity, int64_t age_seconds);
  // The visits that have come to an end.
  std::vector<Outcome> collect();
  // What went wrong at the last try, which is not the last one.
  std::string obstacle(const std::string& name);
  void forget(const std::string& name);

 private:
  struct Errand {
    std::string identity;
    bool under_way = false;
    Clock::time_point next_try;
    std::string obstacle;
  };

  void try_once(const std::string& name, const std::string& identity, Duration pause);

  Fleet& fleet_;
  Issue issue_;
  Doorbell& loop_;
  std::mutex mutex_;
  std::map<std::string, Errand> errands_;
  std::vector<Outcome> outcomes_;
  Workers workers_;
};

}  // namespace hostler::steward
