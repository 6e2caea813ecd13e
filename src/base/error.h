#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace hostler {

// The loops, the HTTP status and the exit status all branch on the kind.
enum class ErrorKind {
  kInvalid,
  kNotFound,
  kConflict,
  kNoCapacity,
  kQuota,
  kDenied,
  kTransient,
  kCancelled,
  kAlreadyExists,
  kWrongState,
  kUnauthenticated,
  kFailed
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::string hint = {})
      : std::runtime_error(message), kind_(kind), hint_(std::move(hint)) {}

  // Any other exception counts as kFailed.
  static Error from(const std::exception& error);

  ErrorKind kind() const { return kind_; }
  // The user's next step, if there is one.
  const std::string& hint() const { return hint_; }

 private:
  ErrorKind kind_;
  std::string hint_;
};

// Throws "cannot ACTION: <errno's text>".
[[noreturn]] void throw_errno(std::string_view action);

// Passes a system call's result through, or throws if it is negative.
template <typename Result>
Result checked(Result result, std::string_view action) {
  if (result < 0) throw_errno(action);
  return result;
}

// How a kind travels: Google's canonical code and its name, and the HTTP status.
struct ErrorCode {
  ErrorKind kind;
  int canonical;
  int http;
  std::string_view name;
};

const ErrorCode& code_of(ErrorKind kind);
ErrorKind kind_of_canonical(int code);
ErrorKind kind_of_name(std::string_view name);

}  // namespace hostler
