#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/error.h"
#include "proto/resolved.pb.h"

// Which of a group's offers a new machine is asked for by. It depends on what it is told and on the time alone.
namespace hostler::steward {

// None of a group's offers has room.
struct Scarcity {
  // Each offer, and why it has none.
  std::string cause;
  // 0 where only caps are in the way.
  int64_t retry_time = 0;
};

struct Choice {
  resolved::Offer offer;
  // Why it is not an earlier one. Empty for the first.
  std::string fallback;
};

// What stands for the offer of a group that has none, once the provider has refused it a machine.
resolved::Offer plain_offer(const resolved::MachineGroup& group);

// How long an offer rests after so many refusals in a row.
int offer_rest_seconds(int refusals, ErrorKind kind);

class Market {
 public:
  // The machines that count against the caps are told anew at each look.
  void forget_machines() { machines_.clear(); }
  void count_machine(const std::string& group, const resolved::Offer& offer);

  // The first offer that has room, and that has not just refused this node. The new machine is counted.
  std::optional<Choice> choose(const resolved::MachineGroup& group, const std::string& node, int64_t now);
  std::optional<Scarcity> scarcity(const resolved::MachineGroup& group, int64_t now) const;

  // Returns the length of the rest that this begins, or 0 if the offer rests already.
  // kWrongState says that the time for such machines has not come, or is over.
  int note_refusal(const std::string& group, const resolved::Offer& offer, const std::string& node, const Error& error,
                   int64_t now);
  // Returns whether this ends a shortage.
  bool note_made(const std::string& group, const resolved::Offer& offer, const std::string& node, int64_t now);
  // A machine that has gone leaves room in its reservation, and in a quota.
  void note_freed(const resolved::Offer& offer);
  // The node no longer asks, or must wait, so its next request begins at the first offer.
  void note_paused(const std::string& node) { refused_.erase(node); }
  void end_rests();

 private:
  // The group's id and the offer's name.
  using Key = std::pair<std::string, std::string>;
  struct Shortage {
    int refusals = 0;
    int64_t retry_time = 0;
    bool quota = false;
    std::string reservation;
    std::string cause;
  };

  bool is_full(const Key& key, const resolved::Offer& offer) const;
  bool rests(const Key& key, int64_t now) const;
  std::string obstacle(const Key& key, const resolved::Offer& offer) const;

  std::map<Key, int> machines_;
  std::map<Key, Shortage> shortages_;
  // The offers that have refused a node since it last began at the first. Without this, slow refusals would outlast the
  // rests, and the last offer would never have its turn.
  std::map<std::string, std::set<std::string>> refused_;
};

}  // namespace hostler::steward
