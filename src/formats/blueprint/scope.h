#pragma once

#include <map>
#include <string>

#include "formats/blueprint/formula.h"

namespace hostler::blueprint {

// What came of a variable, a module or a formula.
struct Outcome {
  // A faulty one has been reported, so what depends on it says no more.
  enum class State { kFaulty, kLeftOut, kReady };

  State state = State::kFaulty;
  // For a module, the object of its outputs.
  Value value;

  bool ready() const { return state == State::kReady; }
};

// The variables and the modules' outputs that are worked out so far.
class Scope {
 public:
  Scope(Account& account, fs::path folder) : account_(account), folder_(std::move(folder)) {}

  void set_variable(const std::string& name, Outcome outcome) { variables_[name] = std::move(outcome); }
  void set_module(const std::string& id, Outcome outcome) { modules_[id] = std::move(outcome); }
  const std::map<std::string, Outcome>& variables() const { return variables_; }
  // One that is not worked out is faulty.
  Outcome variable(const std::string& name) const;
  Outcome module(const std::string& id) const;

  // Counts the variable as used, or reports that there is none.
  void check_variable(const Reference& reference);
  // Says in the account why there is no value, if there is none.
  Outcome work_out(const Formula& formula);
  // Readers copy what they are handed, so that is paid for too. Throws the file's faults when the budget is spent.
  void pay_for(const Value& value, const Place& place);

 private:
  Outcome::State state_of_needs(const Formula& formula);
  std::optional<Value> compute(const Formula& formula);
  void refuse(const Place& place, const std::string& message);

  Account& account_;
  fs::path folder_;
  Budget budget_;
  std::map<std::string, Outcome> variables_;
  std::map<std::string, Outcome> modules_;
};

// For a message about a name that is not in the map. It compares no more than the first thousand.
template <typename Map>
std::string suggest_key(const std::string& word, const Map& map, Account& account) {
  constexpr size_t kMostCompared = 1000;
  if (!account.wants_advice()) return "";
  Strings names;
  for (auto entry = map.begin(); entry != map.end() && names.size() < kMostCompared; ++entry)
    names.push_back(entry->first);
  return suggestion(word, names);
}

}  // namespace hostler::blueprint
