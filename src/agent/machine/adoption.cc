#include "agent/machine/adoption.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "agent/machine/account_table.h"
#include "base/error.h"
#include "base/process.h"

namespace hostler::agent {
namespace {

using List = Journal::List;

constexpr size_t kId = 2;
constexpr size_t kPrimaryGroup = 3;
constexpr size_t kHome = 5;

uint32_t number(const Strings& row, size_t field) {
  return static_cast<uint32_t>(field < row.size() ? parse_int(row[field]).value_or(-1) : -1);
}

// The lock of lckpwdf(), which useradd, passwd and their like take.
Fd lock_accounts(const Journal& journal) {
  std::optional<Fd> lock;
  if (!poll_until(30s, [&] { return (lock = try_lock(journal.at("/etc/.pwd.lock"))).has_value(); })) {
    throw Error(ErrorKind::kTransient, "another program keeps the machine's accounts locked");
  }
  return std::move(*lock);
}

struct Tables {
  explicit Tables(const Journal& journal)
      : lock(lock_accounts(journal)),
        passwd(journal.at("/etc/passwd")),
        shadow(journal.at("/etc/shadow")),
        group(journal.at("/etc/group")),
        gshadow(journal.at("/etc/gshadow")),
        has_cache(fs::exists(journal.at("/run/nscd/socket"))) {}

  void save() const {
    bool changed = false;
    for (const AccountTable* table : {&gshadow, &group, &shadow, &passwd}) changed |= table->save();
    if (changed && has_cache && find_program("nscd")) run({.argv = {"nscd", "-i", "passwd", "-i", "group"}});
  }

  Fd lock;
  AccountTable passwd;
  AccountTable shadow;
  AccountTable group;
  AccountTable gshadow;
  bool has_cache;
};

// Users or groups, as the machine's files and its directory have them together.
class Known {
 public:
  Known(const AccountTable& table, const std::string& database, const std::map<std::string, uint32_t>& wanted,
        const Directory& directory) {
    for (const Strings& row : table.rows()) note(row);
    Strings keys;
    for (const auto& [name, id] : wanted) {
      if (!rows_.contains(name)) keys.insert(keys.end(), {name, std::to_string(id)});
    }
    for (const std::string& line : directory(database, keys)) note(split(line, ':'));
  }

  void note(const Strings& row) {
    if (row.size() <= kPrimaryGroup) return;
    rows_.emplace(row.front(), row);
    holders_.emplace(number(row, kId), row.front());
  }

  bool has(const std::string& name) const { return rows_.contains(name); }
  const Strings& row(const std::string& name) const { return rows_.at(name); }
  bool is_taken(uint32_t id) const { return holders_.contains(id); }

  void require_free(uint32_t id, const std::string& kind, const std::string& name) const {
    if (!is_taken(id)) return;
    throw Error(ErrorKind::kFailed, fmt::format("cannot make the {} {} with the id {}, which {} has on this machine",
                                                kind, name, id, holders_.at(id)));
  }

 private:
  std::map<std::string, Strings> rows_;
  std::map<uint32_t, std::string> holders_;
};

uint32_t primary_group(const rpc::Account& account) { return account.gid() != 0 ? account.gid() : account.uid(); }

std::map<std::string, uint32_t> wanted_users(const rpc::Orders& orders) {
  std::map<std::string, uint32_t> wanted;
  for (const rpc::Account& account : orders.accounts()) wanted[account.name()] = account.uid();
  return wanted;
}

std::map<std::string, uint32_t> wanted_groups(const rpc::Orders& orders) {
  std::map<std::string, uint32_t> wanted;
  for (const rpc::Account& account : orders.accounts()) wanted[account.name()] = primary_group(account);
  for (const rpc::Group& group : orders.groups()) wanted[group.name()] = group.gid();
  return wanted;
}

class Adoption {
 public:
  Adoption(const rpc::Orders& orders, const Journal& journal, const Directory& directory)
      : tables_(journal),
        users_(tables_.passwd, "passwd", wanted_users(orders), directory),
        groups_(tables_.group, "group", wanted_groups(orders), directory) {
    // First, for one of them may be a new account's primary group.
    for (const rpc::Group& group : orders.groups()) ensure_group(group);
    for (const rpc::Account& account : orders.accounts()) {
      if (!users_.has(account.name())) make_account(account);
    }
    // Before the files, so that a crash leaves nothing unrecorded.
    for (const auto& [list, entries] : made_) journal.add(list, entries);
    tables_.save();
  }

  const Strings& entry(const std::string& user) const { return users_.row(user); }

 private:
  void make_group(const std::string& name, uint32_t gid) {
    const Strings row{name, "x", std::to_string(gid), ""};
    tables_.group.add(row);
    tables_.gshadow.add({name, "!", "", ""});
    groups_.note(row);
    made_[List::kGroups].push_back(name);
  }

  void ensure_group(const rpc::Group& group) {
    const std::string& name = group.name();
    if (!groups_.has(name)) {
      groups_.require_free(group.gid(), "group", name);
      make_group(name, group.gid());
    }
    const Strings listed = split(groups_.row(name).at(3), ',');
    const std::set<std::string> present(listed.begin(), listed.end());
    Strings joining;
    for (const std::string& user : group.members()) {
      if (!present.contains(user)) joining.push_back(user);
    }
    if (joining.empty()) return;
    // A directory's group gets further members through a local one of the same number.
    if (tables_.group.find(name) == nullptr) make_group(name, number(groups_.row(name), kId));
    tables_.group.add_members(name, joining);
    tables_.gshadow.add_members(name, joining);
    for (const std::string& user : joining) made_[List::kMembers].push_back(name + ":" + user);
  }

  void make_account(const rpc::Account& account) {
    const std::string& name = account.name();
    uint32_t uid = account.uid();
    while (account.any_uid() && (users_.is_taken(uid) || groups_.is_taken(uid))) ++uid;
    users_.require_free(uid, "account", name);
    uint32_t gid = account.gid() != 0 ? account.gid() : uid;
    const bool is_daemon = account.home().empty();
    if (is_daemon && groups_.has(name)) gid = number(groups_.row(name), kId);
    // Sharing a group by chance would open each one's files to the other.
    if (account.gid() == 0 && !groups_.has(name)) groups_.require_free(gid, "group", name);
    if (!groups_.has(name) && !groups_.is_taken(gid)) make_group(name, gid);

    const Strings row{name,
                      "x",
                      std::to_string(uid),
                      std::to_string(gid),
                      "",
                      is_daemon ? "/nonexistent" : account.home(),
                      is_daemon ? "/usr/sbin/nologin" : "/bin/bash"};
    tables_.passwd.add(row);
    // "*" matches no password, yet unlike "!" lets keys in.
    tables_.shadow.add(split(name + ":*:::::::", ':'));
    users_.note(row);
    made_[List::kAccounts].push_back(name);
  }

  Tables tables_;
  Known users_;
  Known groups_;
  std::map<List, Strings> made_;
};

Strings those_not_in(const Strings& entries, const std::set<std::string>& kept) {
  Strings others;
  std::ranges::copy_if(entries, std::back_inserter(others), [&](const auto& entry) { return !kept.contains(entry); });
  return others;
}

}  // namespace

rpc::Orders adopt_accounts(const rpc::Orders& orders, const Journal& journal, const Directory& directory) {
  const Adoption adoption(orders, journal, directory);
  rpc::Orders local = orders;
  std::map<uint32_t, AccountIds> by_ordered_uid{{0, {}}};
  for (rpc::Account& account : *local.mutable_accounts()) {
    const Strings& entry = adoption.entry(account.name());
    const AccountIds ids{number(entry, kId), number(entry, kPrimaryGroup)};
    const auto [known, is_new] = by_ordered_uid.emplace(account.uid(), ids);
    if (known->second.uid != ids.uid) {
      throw Error(ErrorKind::kFailed,
                  fmt::format("{} and another account are both to have the uid {}", account.name(), account.uid()));
    }
    account.set_uid(ids.uid);
    account.set_gid(ids.gid);
    if (!account.home().empty() && entry.size() > kHome) account.set_home(entry[kHome]);
  }
  for (rpc::Folder& folder : *local.mutable_folders()) folder.set_owner(by_ordered_uid.at(folder.owner()).uid);
  for (rpc::File& file : *local.mutable_files()) file.set_owner(by_ordered_uid.at(file.owner()).uid);
  for (rpc::Daemon& daemon : *local.mutable_daemons()) {
    const AccountIds ids = by_ordered_uid.at(daemon.uid());
    daemon.set_uid(ids.uid);
    daemon.set_gid(ids.gid);
  }
  return local;
}

void remove_unordered_accounts(const rpc::Orders& orders, const Journal& journal) {
  std::set<std::string> users;
  std::set<std::string> groups;
  std::set<std::string> members;
  for (const rpc::Account& account : orders.accounts()) users.insert(account.name());
  for (const rpc::Group& group : orders.groups()) {
    groups.insert(group.name());
    for (const std::string& user : group.members()) members.insert(group.name() + ":" + user);
  }
  Tables tables(journal);

  const Strings old_members = those_not_in(journal.listed(List::kMembers), members);
  std::map<std::string, Strings> leaving;
  for (const std::string& entry : old_members) leaving[split(entry, ':').front()].push_back(split(entry, ':').back());
  for (const auto& [group, names] : leaving) {
    tables.group.remove_members(group, names);
    tables.gshadow.remove_members(group, names);
  }

  const Strings old_users = those_not_in(journal.listed(List::kAccounts), users);
  for (const std::string& name : old_users) {
    tables.passwd.remove(name);
    tables.shadow.remove(name);
  }

  std::set<uint32_t> primary;
  for (const Strings& row : tables.passwd.rows()) primary.insert(number(row, kPrimaryGroup));
  Strings old_groups = those_not_in(journal.listed(List::kGroups), groups);
  std::erase_if(old_groups, [&](const std::string& name) {
    const Strings* row = tables.group.find(name);
    return row != nullptr && primary.contains(number(*row, kId));
  });
  for (const std::string& name : old_groups) {
    tables.group.remove(name);
    tables.gshadow.remove(name);
  }

  tables.save();
  journal.drop(List::kMembers, old_members);
  journal.drop(List::kAccounts, old_users);
  journal.drop(List::kGroups, old_groups);
}

}  // namespace hostler::agent
