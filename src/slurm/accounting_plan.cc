#include "slurm/accounting_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <tuple>

namespace hostler::slurm {
namespace {

// Commands that differ in one word are merged, and those of a lower rank come first.
class Script {
 public:
  // The command is HEAD, the word, then TAIL.
  void add(int rank, const std::string& head, const std::string& word, const std::string& tail = {}) {
    words_[{rank, head, tail}].push_back(word);
  }

  Strings commands(bool merged = true) const {
    // A sacctmgr built without readline takes lines of up to 4,096 bytes.
    constexpr size_t kLongestList = 2000;
    Strings commands;
    for (const auto& [frame, words] : words_) {
      const auto& [rank, head, tail] = frame;
      std::string list;
      for (size_t i = 0; i < words.size(); ++i) {
        list += (list.empty() ? "" : ",") + words[i];
        if (merged && list.size() < kLongestList && i + 1 < words.size()) continue;
        commands.push_back(fmt::format("{}{}{}", head, std::exchange(list, {}), tail));
      }
    }
    return commands;
  }

 private:
  std::map<std::tuple<int, std::string, std::string>, Strings> words_;
};

// Accounts rank by their depth in the tree, between 0 and these.
enum Rank { kNewUsers = 1'000'000, kMoreAssociations, kChangedAssociations, kChangedUsers };

const Limits& limits_in(const Books& books, const Subject& subject) {
  static const Limits kNone;
  const auto found = books.find(subject);
  return found == books.end() ? kNone : found->second.limits;
}

std::string parent_of(const Books& books, const std::string& account) {
  return limit_value(limits_in(books, {Holder::kAccount, account}), "parent");
}

int depth_of(const Books& books, std::string account) {
  int depth = 0;
  for (; !account.empty() && depth < std::ssize(books); ++depth) account = parent_of(books, account);
  return depth;
}

bool is_in_default_account(const Books& books, const Subject& association) {
  return limit_value(limits_in(books, {Holder::kUser, association.name}), "defaultAccount") == association.account;
}

// " Name=value" for each setting that differs.
std::string assignments(Holder holder, const Limits& from, const Limits& to) {
  const auto differs = [&](const std::string& key) { return limit_value(from, key) != limit_value(to, key); };
  // sacctmgr checks either against the other.
  const bool qos_differs = differs("qos") || differs("defaultQos");
  std::string text;
  for (const LimitRow* row : limit_rows(holder)) {
    if (row->key == "qos" || row->key == "defaultQos" ? !qos_differs : !differs(row->key)) continue;
    std::string value = limit_value(to, row->key);
    if (row->kind == LimitKind::kTres) {
      // A list changes only the resources that it names.
      Limits amounts = tres_amounts(value);
      for (const auto& [name, amount] : tres_amounts(limit_value(from, row->key))) amounts.emplace(name, row->clearing);
      value = tres_list(amounts);
    }
    text += fmt::format(" {}={}", row->slurm_name, value.empty() ? row->clearing : value);
  }
  return text;
}

void close_account(const resolved::Accounting& accounting, Limits& limits) {
  limits["grpJobs"] = "0";
  // A QOS's limit replaces the account's of the same kind, so then a second kind is needed.
  const auto replaces_it = [](const resolved::Qos& qos) { return limits_from(qos.limits()).contains("grpJobs"); };
  if (std::ranges::none_of(accounting.qos(), replaces_it)) return;
  Limits amounts = tres_amounts(limit_value(limits, "grpTres"));
  amounts["billing"] = "0";
  limits["grpTres"] = tres_list(amounts);
}

void add_association(const Subject& subject, const Books& wanted, Script& script) {
  const bool usual = is_in_default_account(wanted, subject);
  std::string tail = " account=" + subject.account;
  if (!subject.partition.empty()) tail += " partition=" + subject.partition;
  if (usual) tail += assignments(Holder::kUser, {}, limits_in(wanted, {Holder::kUser, subject.name}));
  script.add(usual ? kNewUsers : kMoreAssociations, "add user name=", subject.name,
             tail + assignments(subject.kind, {}, limits_in(wanted, subject)));
}

bool is_slurms_own(const Subject& subject) {
  if (subject.kind == Holder::kQos) return subject.name == kNormalQos;
  return subject.name == "root" && (subject.kind != Holder::kAssociation || subject.account == kRootAccount);
}

}  // namespace

Books wanted_books(const resolved::Cluster& cluster, const std::set<std::string>& closed) {
  Books books;
  for (const resolved::Qos& qos : cluster.accounting().qos()) {
    books[{Holder::kQos, qos.name()}] = {limits_from(qos.limits())};
  }
  for (const resolved::Account& account : cluster.accounting().accounts()) {
    Limits& limits = books[{Holder::kAccount, account.name()}].limits;
    limits = limits_from(account.limits());
    limits["parent"] = account.parent();
    if (closed.contains(account.name())) close_account(cluster.accounting(), limits);
  }
  for (const resolved::User& user : cluster.users()) {
    books[{Holder::kUser, user.name()}].limits = {{"defaultAccount", user.memberships(0).account()},
                                                  {"adminLevel", lower(model::AdminLevel_Name(user.admin_level()))}};
    Strings partitions(user.partitions().begin(), user.partitions().end());
    if (partitions.empty()) partitions.emplace_back();
    for (const resolved::Membership& membership : user.memberships()) {
      for (const std::string& partition : partitions) {
        books[{Holder::kAssociation, user.name(), membership.account(), lower(partition)}] = {
            limits_from(membership.limits())};
      }
    }
  }
  return books;
}

Strings differences(const Books& wanted, const Books& observed) {
  Strings lines;
  for (const auto& [subject, entry] : wanted) {
    const auto found = observed.find(subject);
    if (found == observed.end()) {
      lines.push_back(subject.describe() + ": missing");
    } else if (found->second.limits != entry.limits) {
      lines.push_back(subject.describe() + ": " + join(limit_changes(found->second.limits, entry.limits), ", "));
    }
  }
  return lines;
}

Strings qos_creations(const Books& wanted, const Books& observed) {
  Script script;
  for (const auto& [subject, entry] : wanted) {
    if (subject.kind == Holder::kQos && !observed.contains(subject)) script.add(0, "add qos name=", subject.name);
  }
  return script.commands();
}

Strings changes(const Books& wanted, const Books& observed) {
  Script script;
  // Slurm puts a new account before its siblings, and renumbers every row after a new user's. So accounts are made
  // from last to first, and then filled from first to last.
  for (const auto& [subject, entry] : wanted | std::views::reverse) {
    const auto found = observed.find(subject);
    const bool exists = found != observed.end();
    if (exists && found->second.limits == entry.limits) continue;
    const std::string settings = assignments(subject.kind, limits_in(observed, subject), entry.limits);
    switch (subject.kind) {
      case Holder::kQos:
        if (!settings.empty()) script.add(0, "modify qos where name=", subject.name, " set" + settings);
        break;
      case Holder::kAccount:
        script.add(depth_of(wanted, subject.name),
                   exists ? "modify account where name=" : "add account name=", subject.name,
                   exists ? " set" + settings : settings);
        break;
      case Holder::kUser:
        // A new user comes with their first association.
        if (exists) script.add(kChangedUsers, "modify user where name=", subject.name, " set" + settings);
        break;
      case Holder::kAssociation:
        if (exists) script.add(kChangedAssociations, "modify user where ids=", found->second.id, " set" + settings);
        if (!exists) add_association(subject, wanted, script);
        break;
    }
  }
  return script.commands();
}

Subjects retired(const Books& wanted, const Books& observed, const Subjects& declared_earlier) {
  const auto is_dropped = [&](const Subject& subject) {
    return declared_earlier.contains(subject) && !wanted.contains(subject) && !is_slurms_own(subject);
  };
  Subjects going;
  Subjects relied_on;
  for (const auto& [subject, entry] : observed) {
    if (is_dropped(subject) || (subject.kind == Holder::kAssociation && is_dropped({Holder::kUser, subject.name}))) {
      going.insert(subject);
    } else if (!wanted.contains(subject)) {
      relied_on.insert({Holder::kQos, limit_value(entry.limits, "defaultQos")});
      std::string account =
          subject.kind == Holder::kAssociation ? subject.account : limit_value(entry.limits, "parent");
      while (!account.empty() && relied_on.insert({Holder::kAccount, account}).second) {
        account = parent_of(observed, account);
      }
    }
  }
  std::erase_if(going, [&](const Subject& subject) { return relied_on.contains(subject); });
  return going;
}

Strings removals(const Subjects& retired, const Books& observed, bool singly) {
  // Slurm takes a QOS from under running jobs, so it waits here for the associations that have it.
  std::set<std::string> qos_in_use;
  for (const Subject& subject : retired) {
    for (const std::string& qos : split(limit_value(limits_in(observed, subject), "qos"), ',')) qos_in_use.insert(qos);
  }
  Script script;
  for (const Subject& subject : retired) {
    switch (subject.kind) {
      case Holder::kUser:
        script.add(-kNewUsers, "delete user where name=", subject.name);
        break;
      case Holder::kAssociation:
        if (retired.contains({Holder::kUser, subject.name})) break;
        // Slurm refuses a command that has both default associations and others.
        script.add(-kNewUsers + int{is_in_default_account(observed, subject)},
                   "delete user where ids=", observed.at(subject).id);
        break;
      case Holder::kAccount:
        script.add(-depth_of(observed, subject.name), "delete account where name=", subject.name);
        break;
      case Holder::kQos:
        if (!qos_in_use.contains(subject.name)) script.add(0, "delete qos where name=", subject.name);
        break;
    }
  }
  return script.commands(!singly);
}

std::string default_handover(const std::string& cluster, const Subjects& retired, const Books& observed) {
  std::map<std::string, Strings> going;
  std::map<std::string, Strings> staying;
  for (const auto& [subject, entry] : observed) {
    if (subject.kind == Holder::kAssociation && is_in_default_account(observed, subject))
      (retired.contains(subject) ? going : staying)[subject.name].push_back(entry.id);
  }
  Strings givers;
  Strings takers;
  for (const auto& [user, ids] : going) {
    if (!staying.contains(user)) continue;
    givers.push_back(join(ids, ","));
    takers.push_back(join(staying.at(user), ","));
  }
  if (givers.empty()) return {};
  return fmt::format("UPDATE `{0}_assoc_table` SET is_def = id_assoc IN ({1}) WHERE id_assoc IN ({1},{2});", cluster,
                     join(takers, ","), join(givers, ","));
}

Strings fences(const Subjects& retired, const Books& observed) {
  Script script;
  for (const Subject& subject : retired) {
    const Entry& entry = observed.at(subject);
    if (subject.kind == Holder::kAssociation && limit_value(entry.limits, "grpSubmitJobs") != "0") {
      script.add(0, "modify user where ids=", entry.id, " set GrpSubmitJobs=0");
    }
  }
  return script.commands();
}

Subjects undeclared(const Books& wanted, const Books& observed, const Subjects& retired) {
  Subjects subjects;
  for (const auto& [subject, entry] : observed) {
    // A user's associations say more than the user.
    if (subject.kind == Holder::kUser || is_slurms_own(subject)) continue;
    if (!wanted.contains(subject) && !retired.contains(subject)) subjects.insert(subject);
  }
  return subjects;
}

}  // namespace hostler::slurm
