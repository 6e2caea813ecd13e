#include "spec/accounting_changes.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"
#include "spec/limits.h"

namespace hostler {
namespace {

using Action = AccountingChange::Action;

Limits settings_of(const resolved::Qos& qos) { return limits_from(qos.limits()); }

Limits settings_of(const resolved::Account& account) {
  Limits settings = limits_from(account.limits());
  if (account.parent() != kRootAccount) settings["parent"] = account.parent();
  if (account.has_budget()) {
    settings["budget"] = fmt::format("{}/{}", account.budget().amount(), period_name(account.budget()));
  }
  return settings;
}

Limits settings_of(const resolved::User& user) {
  Limits settings{{"groups", join(user.groups(), ",")}, {"partitions", join(user.partitions(), ",")}};
  if (user.uid() != 0) settings["uid"] = std::to_string(user.uid());
  if (user.sudo()) settings["sudo"] = "true";
  if (user.admin_level() != model::NONE) settings["adminLevel"] = lower(model::AdminLevel_Name(user.admin_level()));
  if (!user.ssh_keys().empty()) {
    settings["sshKeys"] =
        fmt::format("{} ({})", user.ssh_keys_size(), fingerprint(join(user.ssh_keys(), "\n")).substr(0, 6));
  }
  Strings accounts;
  for (const resolved::Membership& membership : user.memberships()) {
    accounts.push_back(membership.account());
    // Only what a user inherits can differ between their accounts.
    for (const auto& [key, value] : limits_from(membership.limits())) {
      if (settings.emplace(key, value).first->second != value) settings[key + " in " + membership.account()] = value;
    }
  }
  settings["accounts"] = join(accounts, ",");
  std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
  return settings;
}

std::string summary(const Limits& settings) {
  Strings parts;
  for (const auto& [key, value] : settings) parts.push_back(fmt::format("{} {}", key, value));
  return join(parts, "; ");
}

template <typename List>
void compare(const std::string& kind, const List& before, const List& after, std::vector<AccountingChange>& changes) {
  std::map<std::string, std::pair<std::optional<Limits>, std::optional<Limits>>> by_name;
  for (const auto& item : before) by_name[item.name()].first = settings_of(item);
  for (const auto& item : after) by_name[item.name()].second = settings_of(item);
  for (const auto& [name, sides] : by_name) {
    const auto& [old, now] = sides;
    if (!old) {
      changes.push_back({Action::kAdd, kind, name, summary(*now)});
    } else if (!now) {
      changes.push_back(
          {Action::kRemove, kind, name, kind == "user" ? "files and job history stay" : "job history stays"});
    } else if (*old != *now) {
      changes.push_back({Action::kChange, kind, name, join(limit_changes(*old, *now), "; ")});
    }
  }
}

}  // namespace

std::vector<AccountingChange> accounting_changes(const resolved::Cluster& before, const resolved::Cluster& after) {
  std::vector<AccountingChange> changes;
  if (before.has_accounting() != after.has_accounting()) {
    changes.push_back({after.has_accounting() ? Action::kAdd : Action::kRemove, "accounting", "enforcement",
                       "associations, limits and QOS; multifactor priority"});
  }
  compare("qos", before.accounting().qos(), after.accounting().qos(), changes);
  compare("account", before.accounting().accounts(), after.accounting().accounts(), changes);
  compare("user", before.users(), after.users(), changes);
  return changes;
}

std::string period_name(const model::Budget& budget) { return lower(model::Budget::Period_Name(budget.period())); }

}  // namespace hostler
