#include "agent/accounts.h"

#include <fmt/core.h>
#include <unistd.h>

#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace hostler::agent {
namespace {

// Lines by the name that starts them.
using Entries = std::map<std::string, std::string>;

// `earlier` are the names that hostler has written before; those no longer wanted go.
void merge_entries(const fs::path& file, Entries wanted, const std::set<std::string>& earlier, mode_t mode) {
  const std::string before = read_file(file);
  std::string after;
  for (const std::string& line : split_nonempty(before, '\n')) {
    const std::string name = line.substr(0, line.find(':'));
    if (const auto entry = wanted.extract(name)) {
      after += entry.mapped() + "\n";
    } else if (!earlier.contains(name)) {
      after += line + "\n";
    }
  }
  for (const auto& [name, line] : wanted) after += line + "\n";
  if (after != before) write_file(file, after, {.mode = mode});
}

void write_names(const fs::path& file, const std::set<std::string>& names) {
  const std::string text = join(names, "\n") + "\n";
  if (read_file_if_present(file) != text) write_file(file, text);
}

void make_home(const rpc::Account& account) {
  // Built aside, so that a home is whole or absent.
  const fs::path home = account.home();
  const fs::path draft = home.parent_path() / (".new-" + account.name());
  fs::remove_all(draft);
  make_folder(draft, 0700);
  if (fs::exists("/etc/skel"))
    fs::copy("/etc/skel", draft, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  const gid_t gid = account.gid() != 0 ? account.gid() : account.uid();
  const std::string action = "make the home " + home.string();
  for (const auto& entry : fs::recursive_directory_iterator(draft)) {
    checked(lchown(entry.path().c_str(), account.uid(), gid), action);
  }
  make_folder(draft, 0750);
  checked(chown(draft.c_str(), account.uid(), gid), action);
  fs::rename(draft, home);
}

}  // namespace

void apply_accounts(const rpc::Orders& orders, const fs::path& etc) {
  Entries passwd;
  Entries group;
  Entries shadow;
  for (const rpc::Account& account : orders.accounts()) {
    const std::string& name = account.name();
    passwd[name] =
        fmt::format("{0}:x:{1}:{1}::{2}", name, account.uid(),
                    account.home().empty() ? "/nonexistent:/usr/sbin/nologin" : account.home() + ":/bin/bash");
    group[name] = fmt::format("{}:x:{}:", name, account.uid());
    // "*" matches no password, yet unlike "!" lets keys in.
    shadow[name] = name + ":*:::::::";
  }
  for (const rpc::Group& ordered : orders.groups()) {
    group[ordered.name()] = fmt::format("{}:x:{}:{}", ordered.name(), ordered.gid(), join(ordered.members(), ","));
  }
  // Every account has a group, so the groups' names are all the names. They are recorded first, in case of a crash.
  const fs::path record = etc / "hostler-accounts";
  std::set<std::string> present;
  for (const auto& [name, line] : group) present.insert(name);
  std::set<std::string> written = present;
  for (const std::string& name : split_nonempty(read_file_if_present(record).value_or(""), '\n')) written.insert(name);
  write_names(record, written);
  merge_entries(etc / "group", std::move(group), written, 0644);
  merge_entries(etc / "shadow", std::move(shadow), written, 0600);
  merge_entries(etc / "passwd", std::move(passwd), written, 0644);
  write_names(record, present);
}

void make_homes(const rpc::Orders& orders) {
  for (const rpc::Account& account : orders.accounts()) {
    if (!account.home().empty() && !fs::exists(fs::symlink_status(account.home()))) make_home(account);
  }
}

}  // namespace hostler::agent
