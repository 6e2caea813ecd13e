#include "providers/gce/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace hostler::gce {
namespace {

struct Cause {
  // Part of a reason or a code, in lower case and without underscores: Google spells them both ways.
  std::string_view word;
  ErrorKind kind;
  const char* remedy;
};

constexpr const char* kTryElsewhere =
    "Try later or in another zone, or list further ways under the node set's capacity.";
constexpr const char* kRaiseQuota =
    "Ask for more at https://console.cloud.google.com/iam-admin/quotas, or for fewer machines.";
constexpr const char* kEnableApi =
    "Enable the API with `gcloud services enable`, or list it under `services` in the file.";
constexpr const char* kLogIn = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.";
constexpr const char* kAskForRole = "Check the project's id, and ask its owner for the roles that docs/gce.md lists.";

constexpr std::array<Cause, 20> kCauses{{
    {"ratelimitexceeded", ErrorKind::kTransient, ""},
    {"operationrateexceeded", ErrorKind::kTransient, ""},
    {"resourcepoolexhausted", ErrorKind::kNoCapacity, kTryElsewhere},
    {"quotaexceeded", ErrorKind::kQuota, kRaiseQuota},
    {"vmmincountnotreached", ErrorKind::kNoCapacity, kTryElsewhere},
    {"insufficientresourcecapacity", ErrorKind::kNoCapacity, kTryElsewhere},
    {"insufficientcapacity", ErrorKind::kNoCapacity, kTryElsewhere},
    {"ipspaceexhausted", ErrorKind::kQuota, "Give the subnetwork a larger range."},
    {"accessnotconfigured", ErrorKind::kDenied, kEnableApi},
    {"servicedisabled", ErrorKind::kDenied, kEnableApi},
    {"billingdisabled", ErrorKind::kDenied, "Link a billing account to the project."},
    {"conditionnotmet", ErrorKind::kConflict, ""},
    {"resourceinuse", ErrorKind::kWrongState, ""},
    {"resourcenotready", ErrorKind::kWrongState, ""},
    {"alreadyexists", ErrorKind::kAlreadyExists, ""},
    {"notfound", ErrorKind::kNotFound, ""},
    {"aborted", ErrorKind::kConflict, ""},
    {"failedprecondition", ErrorKind::kWrongState, ""},
    {"internalerror", ErrorKind::kTransient, ""},
    {"permissionserror", ErrorKind::kDenied, kAskForRole},
}};

// Compute Engine and Cloud Storage list causes under "errors"; the other services under "details".
std::string codes_of(const Json& error) {
  std::string codes = error["status"].text();
  for (const char* list : {"errors", "details"}) {
    for (const Json& one : error[list].items()) codes += " " + one["reason"].text() + " " + one["code"].text();
  }
  return replace_all(lower(codes), "_", "");
}

std::string message_of(const Json& error) {
  constexpr size_t kMostCauses = 3;
  constexpr size_t kLongest = 1000;
  Strings messages;
  if (!error["message"].text().empty()) messages.push_back(error["message"].text());
  for (const Json& one : error["errors"].items()) {
    if (one["code"].text().empty() || messages.size() == kMostCauses) continue;
    messages.push_back(fmt::format("{} ({})", one["message"].text(), one["code"].text()));
  }
  return printable(join(messages, "; ").substr(0, kLongest));
}

Error of_status(int64_t status, const std::string& message) {
  switch (status) {
    case 400:
      return {ErrorKind::kInvalid, message};
    case 401:
      return {ErrorKind::kUnauthenticated, message, kLogIn};
    case 403:
      return {ErrorKind::kDenied, message, kAskForRole};
    case 404:
      return {ErrorKind::kNotFound, message};
    case 409:
      return {ErrorKind::kAlreadyExists, message};
    case 412:
      return {ErrorKind::kConflict, message};
    default:
      return {status == 408 || status == 429 || status >= 500 ? ErrorKind::kTransient : ErrorKind::kFailed, message};
  }
}

std::optional<Error> by_cause(const Json& error, const std::string& message) {
  const std::string codes = codes_of(error);
  for (const Cause& cause : kCauses) {
    if (codes.find(cause.word) != std::string::npos) return Error(cause.kind, message, cause.remedy);
  }
  return std::nullopt;
}

}  // namespace

Error error_of_reply(int status, const std::string& body) {
  Json error;
  try {
    error = Json::parse(body)["error"];
  } catch (const Error&) {
    return of_status(status, fmt::format("HTTP status {}: {}", status, quote(body)));
  }
  const std::string message = message_of(error).empty() ? fmt::format("HTTP status {}", status) : message_of(error);
  if (const auto sorted = by_cause(error, message)) return *sorted;
  // Outside Compute Engine, 429 stands for both a rate and an amount.
  const std::string words = lower(message);
  if (status == 429 && words.find("quota") != std::string::npos && words.find("per minute") == std::string::npos)
    return {ErrorKind::kQuota, message, kRaiseQuota};
  return of_status(status, message);
}

std::optional<Error> error_of_operation(const Json& operation) {
  constexpr int kResourceExhausted = 8;
  const Json& error = operation["error"];
  if (error.is_null()) return std::nullopt;
  const std::string message = message_of(error).empty() ? "the operation failed" : message_of(error);
  if (auto sorted = by_cause(error, message)) return sorted;
  const auto canonical = static_cast<int>(error["code"].number());
  if (canonical == 0) return of_status(operation["httpErrorStatusCode"].number(), message);
  if (canonical != kResourceExhausted) return Error(kind_of_canonical(canonical), message);
  if (lower(message).find("quota") != std::string::npos) return Error(ErrorKind::kQuota, message, kRaiseQuota);
  return Error(ErrorKind::kNoCapacity, message, "Try later, or in another zone.");
}

bool is_disabled_api(const Error& error) { return error.hint() == kEnableApi; }

}  // namespace hostler::gce
