#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "proto/model.pb.h"

namespace hostler {

// The QOS that a user has in one account, in lower case.
struct QosGrant {
  std::set<std::string> allowed;
  std::string default_qos;
};

// What follows from a spec's accounts. It bears a faulty spec, so validating and resolving share it.
class AccountTree {
 public:
  explicit AccountTree(const model::Accounting& accounting);

  // The account, then its parents up to the root, an unknown name or a repeat.
  std::vector<const model::Account*> lineage(const std::string& account) const;
  // The user's own settings come first, then the nearest account's.
  QosGrant grant(const model::User& user, const std::string& account) const;

 private:
  std::map<std::string, const model::Account*> accounts_;
};

// In lower case, with the default first. Slurm's root account for a user who names none.
std::vector<std::string> accounts_of(const model::User& user);

}  // namespace hostler
