#include "base/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace hostler {
namespace {

constexpr std::array<ErrorCode, 12> kCodes{{
    {ErrorKind::kInvalid, 3, 400, "INVALID_ARGUMENT"},
    {ErrorKind::kNotFound, 5, 404, "NOT_FOUND"},
    {ErrorKind::kConflict, 10, 409, "ABORTED"},
    {ErrorKind::kNoCapacity, 8, 429, "RESOURCE_EXHAUSTED"},
    {ErrorKind::kQuota, 11, 400, "OUT_OF_RANGE"},
    {ErrorKind::kDenied, 7, 403, "PERMISSION_DENIED"},
    {ErrorKind::kTransient, 14, 503, "UNAVAILABLE"},
    {ErrorKind::kCancelled, 1, 499, "CANCELLED"},
    {ErrorKind::kAlreadyExists, 6, 409, "ALREADY_EXISTS"},
    {ErrorKind::kWrongState, 9, 400, "FAILED_PRECONDITION"},
    {ErrorKind::kUnauthenticated, 16, 401, "UNAUTHENTICATED"},
    {ErrorKind::kFailed, 13, 500, "INTERNAL"},
}};

template <typename Value>
const ErrorCode& find_code(Value ErrorCode::* field, const Value& value) {
  const auto* found = std::ranges::find(kCodes, value, field);
  return found == kCodes.end() ? kCodes.back() : *found;
}

}  // namespace

Error Error::from(const std::exception& error) {
  if (const auto* ours = dynamic_cast<const Error*>(&error)) return *ours;
  return {ErrorKind::kFailed, error.what()};
}

void throw_errno(std::string_view action) {
  const int code = errno;
  const ErrorKind kind = code == ENOENT                    ? ErrorKind::kNotFound
                         : code == EACCES || code == EPERM ? ErrorKind::kDenied
                                                           : ErrorKind::kFailed;
  throw Error(kind, fmt::format("cannot {}: {}", action, std::generic_category().message(code)));
}

const ErrorCode& code_of(ErrorKind kind) { return find_code(&ErrorCode::kind, kind); }
ErrorKind kind_of_canonical(int code) { return find_code(&ErrorCode::canonical, code).kind; }
ErrorKind kind_of_name(std::string_view name) { return find_code(&ErrorCode::name, name).kind; }

}  // namespace hostler
