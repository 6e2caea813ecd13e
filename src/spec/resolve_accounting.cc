#include "spec/resolve_accounting.h"

#include <fmt/core.h>

#include <algorithm>

#include "spec/account_tree.h"
#include "spec/hosts.h"
#include "spec/limits.h"

namespace hostler {
namespace {

using Names = google::protobuf::RepeatedPtrField<std::string>;

// `settled` replaces what the message gives.
void add_limits(const google::protobuf::Message& given, Holder holder, const Limits& settled, LimitList& list) {
  for (const LimitRow* row : limit_rows(holder)) {
    const auto found = settled.find(row->key);
    const std::string value = found != settled.end() ? found->second : normalise_limit(*row, given_limit(given, *row));
    if (value.empty()) continue;
    resolved::Limit& limit = *list.Add();
    limit.set_key(row->key);
    limit.set_value(value);
  }
}

void add_accounts(const model::Accounting& given, const AccountTree& tree, resolved::Accounting& accounting) {
  std::multimap<size_t, const model::Account*> by_depth;
  for (const model::Account& account : given.accounts())
    by_depth.emplace(tree.lineage(account.name()).size(), &account);
  for (const auto& [depth, source] : by_depth) {
    resolved::Account& account = *accounting.add_accounts();
    account.set_name(lower(source->name()));
    account.set_parent(source->parent().empty() ? kRootAccount : lower(source->parent()));
    add_limits(*source, Holder::kAccount, {{"parent", ""}}, *account.mutable_limits());
    if (source->has_budget()) *account.mutable_budget() = source->budget();
  }
}

void add_user(const model::User& given, const AccountTree& tree, resolved::Cluster& cluster) {
  resolved::User& user = *cluster.add_users();
  user.set_name(given.name());
  user.set_uid(given.uid());
  const std::set<std::string> groups(given.groups().begin(), given.groups().end());
  user.mutable_groups()->Assign(groups.begin(), groups.end());
  for (const std::string& key : given.ssh_keys()) user.add_ssh_keys(std::string(trim(key)));
  user.set_sudo(given.sudo());
  user.set_admin_level(given.admin_level());
  *user.mutable_partitions() = given.partitions();
  for (const std::string& account : accounts_of(given)) {
    const QosGrant grant = tree.grant(given, account);
    resolved::Membership& membership = *user.add_memberships();
    membership.set_account(account);
    add_limits(given, Holder::kAssociation, {{"qos", join(grant.allowed, ",")}, {"defaultQos", grant.default_qos}},
               *membership.mutable_limits());
  }
}

model::User owner_entry(const model::Cluster& spec, const std::string& login, Strings& notes) {
  model::User owner;
  const auto listed =
      std::ranges::find(spec.users(), lower(login), [](const auto& user) { return lower(user.name()); });
  if (listed != spec.users().end()) owner = *listed;
  if (is_for_hosts(spec)) {
    if (owner.admin_level() == model::OPERATOR)
      notes.push_back(login + " deploys the cluster, and so is an administrator");
  } else if (owner.has_uid() || owner.admin_level() == model::OPERATOR) {
    notes.push_back(fmt::format("{} deploys the cluster, and so is an administrator with the uid 1000", login));
  }
  owner.set_name(login);
  if (!is_for_hosts(spec)) owner.clear_uid();
  owner.set_sudo(true);
  owner.set_admin_level(model::ADMINISTRATOR);
  if (owner.accounts().empty() && owner.qos().empty()) {
    owner.add_qos(kNormalQos);
    for (const model::Qos& qos : spec.accounting().qos()) owner.add_qos(qos.name());
  }
  return owner;
}

void add_partition_rules(const model::SlurmPartition& given, resolved::Partition& partition) {
  for (const std::string& account : given.allow_accounts()) partition.add_allow_accounts(lower(account));
  for (const std::string& qos : given.allow_qos()) partition.add_allow_qos(lower(qos));
  partition.set_qos(lower(given.qos()));
}

bool admits(const Names& allowed, const std::string& name) {
  return allowed.empty() || std::ranges::find(allowed, name) != allowed.end();
}

// Slurm before 23.02 does not pass AllowAccounts on to sub-accounts, so they are spelled out.
void allow_sub_accounts(const resolved::Accounting& accounting, resolved::Partition& partition) {
  if (partition.allow_accounts().empty()) return;
  for (const resolved::Account& account : accounting.accounts()) {
    if (admits(partition.allow_accounts(), account.parent()) && !admits(partition.allow_accounts(), account.name())) {
      partition.add_allow_accounts(account.name());
    }
  }
}

void note_users(const resolved::Cluster& cluster, Strings& notes) {
  const auto partition = std::ranges::find(cluster.partitions(), cluster.default_partition(), &resolved::Partition::id);
  Strings in_root;
  Strings shut_out;
  for (const resolved::User& user : cluster.users()) {
    const resolved::Membership& usual = user.memberships(0);
    if (usual.account() == kRootAccount && user.name() != cluster.owner().login()) in_root.push_back(user.name());
    if (partition == cluster.partitions().end()) continue;
    if (!admits(user.partitions(), partition->id()) || !admits(partition->allow_accounts(), usual.account()) ||
        !admits(partition->allow_qos(), limits_from(usual.limits()).at("defaultQos"))) {
      shut_out.push_back(user.name());
    }
  }
  const auto some = [](const Strings& names) {
    return names.size() == 1 ? names[0] : fmt::format("{} and {} more", names[0], names.size() - 1);
  };
  if (!in_root.empty() && !cluster.accounting().accounts().empty()) {
    notes.push_back("these users are in Slurm's root account, outside every account's limits and budget: " +
                    some(in_root));
  }
  if (!shut_out.empty()) {
    notes.push_back("these users must name a partition, account or QOS, as the defaults do not admit them: " +
                    some(shut_out));
  }
}

void note_budgets(const resolved::Cluster& cluster, Strings& notes) {
  if (std::ranges::none_of(cluster.accounting().accounts(), &resolved::Account::has_budget)) return;
  Strings free;
  for (const auto& node_set : cluster.node_sets()) {
    if (node_set.price_per_hour() == 0) free.push_back(node_set.id());
  }
  if (!free.empty())
    notes.push_back("these node sets have no pricePerHour, so they use no budget: " + join(free, ", "));
  for (const resolved::Qos& qos : cluster.accounting().qos()) {
    const Limits limits = limits_from(qos.limits());
    if (limits.contains("grpJobs") && tres_amounts(limit_value(limits, "grpTres")).contains("billing")) {
      notes.push_back(
          fmt::format("the QOS {} sets both grpJobs and grpTres billing, so no budget stops its jobs", qos.name()));
    }
  }
}

}  // namespace

Strings resolve_accounting(const model::Cluster& spec, resolved::Cluster& cluster) {
  Strings notes;
  const AccountTree tree(spec.accounting());
  if (spec.has_accounting()) add_accounts(spec.accounting(), tree, *cluster.mutable_accounting());
  for (const model::Qos& given : spec.accounting().qos()) {
    resolved::Qos& qos = *cluster.mutable_accounting()->add_qos();
    qos.set_name(lower(given.name()));
    add_limits(given, Holder::kQos, {}, *qos.mutable_limits());
  }
  const std::string owner = cluster.owner().login();
  add_user(owner_entry(spec, owner, notes), tree, cluster);
  for (const model::User& user : spec.users()) {
    if (lower(user.name()) != lower(owner)) add_user(user, tree, cluster);
  }
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  for (int i = 0; i < slurm.partitions_size(); ++i) {
    add_partition_rules(slurm.partitions(i), *cluster.mutable_partitions(i));
    allow_sub_accounts(cluster.accounting(), *cluster.mutable_partitions(i));
  }
  for (int i = 0; i < slurm.node_sets_size(); ++i) {
    cluster.mutable_node_sets(i)->set_price_per_hour(slurm.node_sets(i).price_per_hour());
  }
  note_users(cluster, notes);
  note_budgets(cluster, notes);
  return notes;
}

}  // namespace hostler
