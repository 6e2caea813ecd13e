#include "spec/account_tree.h"

#include <algorithm>

#include "base/text.h"
#include "spec/limits.h"

namespace hostler {

AccountTree::AccountTree(const model::Accounting& accounting) {
  for (const model::Account& account : accounting.accounts()) accounts_.emplace(lower(account.name()), &account);
}

std::vector<const model::Account*> AccountTree::lineage(const std::string& account) const {
  std::vector<const model::Account*> line;
  std::set<const model::Account*> seen;
  for (auto found = accounts_.find(lower(account)); found != accounts_.end() && seen.insert(found->second).second;) {
    line.push_back(found->second);
    if (found->second->parent().empty()) break;
    found = accounts_.find(lower(found->second->parent()));
  }
  return line;
}

QosGrant AccountTree::grant(const model::User& user, const std::string& account) const {
  Strings allowed(user.qos().begin(), user.qos().end());
  std::string default_qos = user.default_qos();
  const auto allows = [&](const std::string& qos) {
    return std::ranges::find(allowed, lower(qos), lower) != allowed.end();
  };
  for (const model::Account* above : lineage(account)) {
    // A default from further up than the list counts only if the list has it.
    if (default_qos.empty() && (allowed.empty() || allows(above->default_qos()))) default_qos = above->default_qos();
    if (allowed.empty()) allowed.assign(above->qos().begin(), above->qos().end());
  }
  if (allowed.empty()) allowed.emplace_back(kNormalQos);
  QosGrant grant{.default_qos = lower(default_qos.empty() ? allowed.front() : default_qos)};
  for (const std::string& qos : allowed) grant.allowed.insert(lower(qos));
  return grant;
}

Strings accounts_of(const model::User& user) {
  Strings accounts;
  for (const std::string& account : user.accounts()) accounts.push_back(lower(account));
  if (accounts.empty()) accounts.emplace_back(kRootAccount);
  std::ranges::stable_partition(accounts, [&](const auto& name) { return name == lower(user.default_account()); });
  return accounts;
}

}  // namespace hostler
