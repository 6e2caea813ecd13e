#include "base/caller.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

namespace hostler {
namespace {

constexpr std::array kNames{"HOME", "PATH", "USER", "LOGNAME", "SSH_AUTH_SOCK", "KRB5CCNAME", "HOSTLER_SSH_CONFIG"};
constexpr std::array kPrefixes{"CLOUDSDK_", "GOOGLE_", "GCE_", "SSL_CERT_"};

constexpr std::array kPaths{"SSH_AUTH_SOCK", "HOSTLER_SSH_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG"};

thread_local const Caller* scoped = nullptr;

void take(std::string_view assignment, Caller& caller) {
  const std::string name(assignment.substr(0, assignment.find('=')));
  const bool wanted = std::ranges::count(kNames, name) > 0 ||
                      std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
  if (wanted && assignment.size() > name.size() + 1) caller.variables.emplace(name, assignment.substr(name.size() + 1));
}

}  // namespace

Caller Caller::from_environment() {
  Caller caller;
  for (char** entry = environ; *entry != nullptr; ++entry) take(*entry, caller);
  // The director works in another folder.
  for (const char* name : kPaths) {
    if (const auto path = caller.variable(name)) caller.variables[name] = std::filesystem::absolute(*path);
  }
  return caller;
}

Caller Caller::parse(std::string_view serialised) {
  const size_t end = std::min(serialised.find('\0'), serialised.size());
  Caller caller{.sudo_password = std::string(serialised.substr(0, end))};
  for (const std::string& assignment : split_nonempty(serialised.substr(end), '\0')) take(assignment, caller);
  return caller;
}

std::string Caller::serialise() const { return sudo_password + '\0' + join(assignments(), std::string(1, '\0')); }

std::optional<std::string> Caller::variable(const std::string& name) const {
  const auto found = variables.find(name);
  return found == variables.end() ? std::nullopt : std::optional(found->second);
}

Strings Caller::assignments() const {
  Strings list;
  for (const auto& [name, value] : variables) list.push_back(name + "=" + value);
  return list;
}

const Caller& current_caller() {
  static const Caller kOwn = Caller::from_environment();
  return scoped != nullptr ? *scoped : kOwn;
}

CallerScope::CallerScope(Caller caller) : caller_(std::move(caller)), outer_(std::exchange(scoped, &caller_)) {}

CallerScope::~CallerScope() { scoped = outer_; }

}  // namespace hostler
