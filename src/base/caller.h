#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace hostler {

// What a director borrows from the shell of whoever asks it: their SSH agent, programs and Google credentials. It lives
// in memory alone, for as long as the request and its operation.
struct Caller {
  std::map<std::string, std::string> variables;
  std::string sudo_password;

  // Of this process's environment, the variables that OpenSSH, gcloud and Google's client need.
  static Caller from_environment();
  static Caller parse(std::string_view serialised);
  std::string serialise() const;

  // Absent if unset or empty.
  std::optional<std::string> variable(const std::string& name) const;
  // NAME=VALUE
  Strings assignments() const;
};

// Whom this thread works for: the innermost scope's caller, or else this process's own environment.
const Caller& current_caller();

class CallerScope {
 public:
  explicit CallerScope(Caller caller);
  CallerScope(const CallerScope&) = delete;
  CallerScope& operator=(const CallerScope&) = delete;
  ~CallerScope();

 private:
  Caller caller_;
  const Caller* outer_;
};

}  // namespace hostler
