#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/machine_layout.h"
#include "spec/account_tree.h"
#include "spec/checker.h"
#include "spec/compute.h"
#include "spec/defaults.h"
#include "spec/hosts.h"
#include "spec/limits.h"
#include "spec/logins.h"
#include "spec/machine_types.h"
#include "spec/names.h"

namespace hostler {
namespace {

using Names = google::protobuf::RepeatedPtrField<std::string>;

constexpr double kMostMoney = 1e12;

Ids tres_names(const model::Cluster& spec) {
  Ids names{"billing", "cpu", "energy", "gres/gpu", "mem", "node"};
  for (const auto& node_set : spec.orchestrator().slurm().node_sets()) {
    const auto resource = spec.compute_resources().find(node_set.compute_id());
    if (resource == spec.compute_resources().end()) continue;
    try {
      resolved::Shape shape = shape_of(compute_of(spec, resource->second).machine_type);
      if (!node_set.gpus().empty()) shape = with_gpus(shape, node_set.gpus());
      if (shape.gpu_count() > 0) names.insert("gres/gpu:" + shape.gpu_type());
    } catch (const Error&) {
      // The node set has a fault of its own.
      continue;
    }
  }
  return names;
}

class AccountingChecker {
 public:
  AccountingChecker(const model::Cluster& spec, Checker& check)
      : spec_(spec), slurm_(spec.orchestrator().slurm()), check_(check), tree_(spec.accounting()) {}

  void check_all() {
    const model::Accounting& accounting = spec_.accounting();
    declare("accounting.accounts", accounting.accounts(), "account", accounts_);
    declare("accounting.qos", accounting.qos(), "QOS", qos_);
    accounts_.insert(kRootAccount);
    qos_.insert(kNormalQos);
    for (const auto& partition : slurm_.partitions()) partitions_.insert(partition.id());
    if (partitions_.empty()) partitions_.insert(kDefaultPartition);

    for (int i = 0; i < accounting.accounts_size(); ++i) {
      check_account(element("accounting.accounts", i), accounting.accounts(i));
    }
    for (int i = 0; i < accounting.qos_size(); ++i) check_qos(element("accounting.qos", i), accounting.qos(i));
    for (int i = 0; i < spec_.users_size(); ++i) {
      check_identity(element("users", i), spec_.users(i));
      check_memberships(element("users", i), spec_.users(i));
    }
    for (int i = 0; i < slurm_.partitions_size(); ++i) {
      check_partition(element("orchestrator.slurm.partitions", i), slurm_.partitions(i));
    }
    for (int i = 0; i < slurm_.node_sets_size(); ++i) {
      check_money(element("orchestrator.slurm.nodeSets", i) + ".pricePerHour", slurm_.node_sets(i).price_per_hour());
    }
  }

 private:
  template <typename List>
  void declare(const std::string& list_path, const List& list, std::string_view noun, Ids& ids) {
    for (int i = 0; i < list.size(); ++i) {
      const std::string path = element(list_path, i) + ".name";
      const std::string& name = list[i].name();
      if (!check_.required(path, !name.empty())) continue;
      if (!is_word(name, "_.-") || name.size() > kLongestLabel || name.find_first_of(".-") == 0) {
        check_.fault(path, fmt::format("{} must be at most {} letters, digits and _ . -, with no . or - first",
                                       quote(name), kLongestLabel));
      } else if (lower(name) == "all" || (noun == "account" && lower(name) == kRootAccount)) {
        check_.fault(path, fmt::format("Slurm reserves the name {}; choose another", quote(name)));
      } else if (ids.contains(lower(name))) {
        check_.fault(path, fmt::format("another {} is also called {}", noun, quote(name)));
      }
      ids.insert(lower(name));
    }
  }

  // True for an empty name.
  bool check_name(const std::string& path, const std::string& name, const Ids& ids, std::string_view noun) {
    return name.empty() || check_.reference(path, noun == "partition" ? name : lower(name), ids, noun);
  }

  bool check_names(const std::string& path, const Names& names, const Ids& ids, std::string_view noun) {
    bool sound = true;
    Ids seen;
    for (int i = 0; i < names.size(); ++i) {
      if (!check_.required(element(path, i), !names[i].empty()) || !check_name(element(path, i), names[i], ids, noun)) {
        sound = false;
      } else if (!seen.insert(lower(names[i])).second) {
        check_.fault(element(path, i), fmt::format("{} is listed twice", quote(names[i])));
      }
    }
    return sound;
  }

  void check_enforced(const std::string& path, bool given) {
    if (!given || spec_.has_accounting()) return;
    check_.fault(path, "has no effect until limits are enforced; add \"accounting: {}\" at the top of the file");
  }

  void check_money(const std::string& path, double amount) {
    if (!(amount >= 0 && amount <= kMostMoney)) check_.fault(path, "must be a number from 0 to 1000000000000");
  }

  void check_limits(const std::string& path, const google::protobuf::Message& message, Holder holder) {
    for (const LimitRow* row : limit_rows(holder)) {
      if (row->kind == LimitKind::kNames) continue;
      const std::string given = given_limit(message, *row);
      if (given.empty()) continue;
      const std::string limit_path = path + "." + row->key;
      check_enforced(limit_path, true);
      try {
        const std::string normal = normalise_limit(*row, given);
        if (row->kind != LimitKind::kTres) continue;
        for (const auto& [name, amount] : tres_amounts(normal)) {
          // Which GPUs existing machines have is known only from their survey.
          if (!discovers_gpus_ || !name.starts_with("gres/gpu:")) check_.reference(limit_path, name, tres_, "resource");
        }
      } catch (const Error& error) {
        check_.fault(limit_path, error.what());
      }
    }
  }

  // `user` stands for whoever gets the grant.
  void check_default_qos(const std::string& path, const model::User& user, const std::string& account) {
    const QosGrant grant = tree_.grant(user, account);
    if (grant.allowed.contains(grant.default_qos)) return;
    check_.fault(path, fmt::format("{} may not use the QOS {} in the account {}, only {}; add it to \"qos\"",
                                   user.name().empty() ? "a user" : quote(user.name()), quote(grant.default_qos),
                                   quote(account), quote(join(grant.allowed, ", "))));
  }

  void check_account(const std::string& path, const model::Account& account) {
    if (check_name(path + ".parent", account.parent(), accounts_, "account") && !account.parent().empty()) {
      Strings names;
      const auto line = tree_.lineage(account.name());
      for (const model::Account* above : line) names.push_back(above->name());
      if (!line.empty() && line.front() == &account && lower(line.back()->parent()) == lower(account.name())) {
        check_.fault(path + ".parent", "makes a cycle: " + quote(join(names, " -> ") + " -> " + account.name()));
      }
    }
    const bool listed = check_names(path + ".qos", account.qos(), qos_, "QOS");
    if (check_name(path + ".defaultQos", account.default_qos(), qos_, "QOS") && listed &&
        !account.default_qos().empty()) {
      check_default_qos(path + ".defaultQos", {}, account.name());
    }
    check_limits(path, account, Holder::kAccount);
    if (!account.has_budget()) return;
    check_.required(path + ".budget.amount", account.budget().has_amount());
    check_money(path + ".budget.amount", account.budget().amount());
    if (account.budget().period() == model::Budget::PERIOD_UNSPECIFIED ||
        !model::Budget::Period_IsValid(account.budget().period())) {
      check_.fault(path + ".budget.period", "is required: day, week, month, quarter, year or total");
    }
  }

  bool preempts_itself(const model::Qos& start) const {
    Ids reached;
    for (Strings waiting(start.preempt().begin(), start.preempt().end()); !waiting.empty();) {
      const std::string name = lower(waiting.back());
      waiting.pop_back();
      if (!reached.insert(name).second) continue;
      for (const model::Qos& qos : spec_.accounting().qos()) {
        if (lower(qos.name()) == name) waiting.insert(waiting.end(), qos.preempt().begin(), qos.preempt().end());
      }
    }
    return reached.contains(lower(start.name()));
  }

  void check_qos(const std::string& path, const model::Qos& qos) {
    if (check_names(path + ".preempt", qos.preempt(), qos_, "QOS") && preempts_itself(qos)) {
      check_.fault(path + ".preempt", fmt::format("makes a cycle: {} would preempt itself", quote(qos.name())));
    }
    check_limits(path, qos, Holder::kQos);
  }

  void check_identity(const std::string& path, const model::User& user) {
    // Slurm's database does not tell letter case apart.
    if (check_.required(path + ".name", !user.name().empty()) &&
        check_login_name(path + ".name", user.name(), check_) && !logins_.insert(lower(user.name())).second) {
      check_.fault(path + ".name", fmt::format("another user is also called {}", quote(user.name())));
    }
    if (user.has_uid() && check_.in_range(path + ".uid", user.uid(), layout::kOwnerUid + 1, layout::kLastUserUid) &&
        !uids_.insert(user.uid()).second) {
      check_.fault(path + ".uid", fmt::format("another user also has the uid {}", user.uid()));
    }
    for (int i = 0; i < user.groups_size(); ++i) {
      if (user.groups(i) == "sudo" || user.groups(i) == "wheel") {
        check_.fault(element(path + ".groups", i), "this group grants nothing here; write \"sudo: true\"");
      } else {
        check_login_name(element(path + ".groups", i), user.groups(i), check_);
      }
    }
    for (int i = 0; i < user.ssh_keys_size(); ++i)
      check_public_key(element(path + ".sshKeys", i), user.ssh_keys(i), check_);
  }

  void check_memberships(const std::string& path, const model::User& user) {
    bool sound = check_names(path + ".accounts", user.accounts(), accounts_, "account");
    sound &= check_names(path + ".qos", user.qos(), qos_, "QOS");
    sound &= check_name(path + ".defaultQos", user.default_qos(), qos_, "QOS");
    check_names(path + ".partitions", user.partitions(), partitions_, "partition");
    check_enforced(path + ".partitions", !user.partitions().empty());
    check_limits(path, user, Holder::kAssociation);
    if (!sound) return;
    const Strings accounts = accounts_of(user);
    if (!user.default_account().empty() && accounts.front() != lower(user.default_account())) {
      check_.fault(path + ".defaultAccount",
                   fmt::format("{} is not one of this user's accounts", quote(user.default_account())));
    }
    if (user.default_qos().empty()) return;
    for (const std::string& account : accounts) check_default_qos(path + ".defaultQos", user, account);
  }

  void check_partition(const std::string& path, const model::SlurmPartition& partition) {
    check_names(path + ".allowAccounts", partition.allow_accounts(), accounts_, "account");
    check_names(path + ".allowQos", partition.allow_qos(), qos_, "QOS");
    check_name(path + ".qos", partition.qos(), qos_, "QOS");
    check_enforced(path + ".allowAccounts", !partition.allow_accounts().empty());
    check_enforced(path + ".allowQos", !partition.allow_qos().empty());
    check_enforced(path + ".qos", !partition.qos().empty());
  }

  const model::Cluster& spec_;
  const model::SlurmOrchestrator& slurm_;
  Checker& check_;
  AccountTree tree_;
  Ids tres_ = tres_names(spec_);
  bool discovers_gpus_ = is_for_hosts(spec_) || uses_host_type(spec_);
  Ids accounts_;
  Ids qos_;
  Ids partitions_;
  Ids logins_;
  std::set<int> uids_;
};

}  // namespace

void check_accounting(const model::Cluster& spec, Checker& check) { AccountingChecker(spec, check).check_all(); }

}  // namespace hostler
