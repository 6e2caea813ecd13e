#include "director/accounts.h"

#include <map>

#include "spec/limits.h"

namespace hostler::director {

rpc::AccountList list_accounts(const resolved::Cluster& cluster, const rpc::Usage& usage) {
  rpc::AccountList list;
  *list.mutable_qos() = cluster.accounting().qos();
  *list.mutable_since() = usage.since();

  std::map<std::string, rpc::AccountView*> accounts;
  const auto account_of = [&](const std::string& name) -> rpc::AccountView& {
    rpc::AccountView*& view = accounts[name];
    if (view == nullptr) (view = list.add_accounts())->set_name(name);
    return *view;
  };
  std::map<std::pair<std::string, std::string>, rpc::AccountView::Member*> members;
  const auto member_of = [&](const std::string& account, const std::string& user) -> rpc::AccountView::Member& {
    rpc::AccountView::Member*& member = members[{account, user}];
    if (member == nullptr) (member = account_of(account).add_members())->set_user(user);
    return *member;
  };

  account_of(kRootAccount);
  for (const resolved::Account& account : cluster.accounting().accounts()) {
    account_of(account.name()).set_parent(account.parent());
    *account_of(account.name()).mutable_limits() = account.limits();
  }
  for (const resolved::User& user : cluster.users()) {
    for (const resolved::Membership& membership : user.memberships()) {
      rpc::AccountView::Member& member = member_of(membership.account(), user.name());
      member.set_is_default(membership.account() == user.memberships(0).account());
      *member.mutable_limits() = membership.limits();
    }
  }
  for (const rpc::UserUsage& used : usage.accounts()) *account_of(used.account()).mutable_usage() = used;
  for (const rpc::UserUsage& used : usage.users()) *member_of(used.account(), used.user()).mutable_usage() = used;
  for (const rpc::BudgetStatus& budget : usage.budgets()) *account_of(budget.account()).mutable_budget() = budget;
  return list;
}

}  // namespace hostler::director
