#pragma once

#include <string>
#include <vector>

#include "proto/resolved.pb.h"

namespace hostler {

struct AccountingChange {
  enum class Action { kAdd, kChange, kRemove };
  Action action;
  // "accounting", "qos", "account" or "user".
  std::string kind;
  std::string name;
  // One line: "maxWall 12:00:00 -> 1-00:00:00; priority unset -> 10". May be empty.
  std::string detail;
};

// In the order of the kinds above, then by name. `before` is empty for a new cluster.
std::vector<AccountingChange> accounting_changes(const resolved::Cluster& before, const resolved::Cluster& after);

// "day", "total".
std::string period_name(const model::Budget& budget);

}  // namespace hostler
