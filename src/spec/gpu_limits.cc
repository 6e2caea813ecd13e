#include "spec/gpu_limits.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "spec/limits.h"
#include "spec/machines.h"

namespace hostler {

void require_known_gpu_types(const resolved::Cluster& cluster) {
  constexpr std::string_view kTyped = "gres/gpu:";
  const std::set<std::string> types = gpu_types(cluster);
  Strings faults;
  const auto check = [&](const std::string& holder, const LimitList& limits) {
    for (const resolved::Limit& limit : limits) {
      if (limit.value().find(kTyped) == std::string::npos) continue;
      for (const auto& [name, amount] : tres_amounts(limit.value())) {
        if (!name.starts_with(kTyped) || types.contains(name.substr(kTyped.size()))) continue;
        faults.push_back(fmt::format("{}: {} limits {}, and no node has such a GPU", holder, limit.key(), name));
      }
    }
  };
  for (const resolved::Qos& qos : cluster.accounting().qos()) check("QOS " + qos.name(), qos.limits());
  for (const resolved::Account& account : cluster.accounting().accounts()) {
    check("account " + account.name(), account.limits());
  }
  for (const resolved::User& user : cluster.users()) {
    for (const resolved::Membership& membership : user.memberships()) {
      check(fmt::format("user {} in account {}", user.name(), membership.account()), membership.limits());
    }
  }
  if (faults.empty()) return;
  throw Error(ErrorKind::kInvalid, join(faults, "\n"),
              types.empty() ? "No GPU was found." : fmt::format("The types that were found: {}.", join(types, ", ")));
}

}  // namespace hostler
