#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/blueprint/account.h"

namespace hostler::blueprint {

// What the handles of one setting share with the account.
struct Setting::State {
  // A later mark outranks an earlier one.
  enum class Mark { kNone, kOpened, kApplied, kWithoutEffect, kUnsupported, kRefused };

  Account* account;
  Account::Opening opening;
  bool written = false;
  Mark mark = Mark::kNone;
  // It was read whole, so no key of it is a stray.
  bool taken = false;
  std::string why;
  // Every key that a reader asked for, given or not.
  std::map<std::string, std::shared_ptr<State>> fields;
  std::optional<std::vector<std::shared_ptr<State>>> items;

  void raise(Mark to, const std::string& reason = "");
  Place place() const;
  std::shared_ptr<State> part(const std::string& suffix, const Value& value) const;
};

}  // namespace hostler::blueprint
