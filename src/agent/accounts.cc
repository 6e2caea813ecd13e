#include "agent/accounts.h"

#include <fmt/core.h>
#include <unistd.h>

#include <map>

#include "base/error.h"
#include "base/text.h"

namespace hostler::agent {
namespace {

// Lines by the name that starts them.
using Entries = std::map<std::string, std::string>;

void merge_entries(const fs::path& file, Entries wanted, mode_t mode) {
  const std::string before = read_file(file);
  std::string after;
  for (const std::string& line : split_nonempty(before, '\n')) {
    const auto entry = wanted.extract(line.substr(0, line.find(':')));
    after += (entry ? entry.mapped() : line) + "\n";
  }
  for (const auto& [name, line] : wanted) after += line + "\n";
  if (after != before) write_file(file, after, {.mode = mode});
}

void make_home(const rpc::Account& account) {
  // Built aside, so that a home is whole or absent.
  const fs::path home = account.home();
  const fs::path draft = home.parent_path() / (".new-" + account.name());
  fs::remove_all(draft);
  make_folder(draft, 0700);
  if (fs::exists("/etc/skel"))
    fs::copy("/etc/skel", draft, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  for (const auto& entry : fs::recursive_directory_iterator(draft)) {
    checked(lchown(entry.path().c_str(), account.uid(), account.uid()), "fill a home");
  }
  make_folder(draft, 0750, account.uid());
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
  merge_entries(etc / "group", std::move(group), 0644);
  merge_entries(etc / "shadow", std::move(shadow), 0600);
  merge_entries(etc / "passwd", std::move(passwd), 0644);
}

void make_homes(const rpc::Orders& orders) {
  for (const rpc::Account& account : orders.accounts()) {
    if (!account.home().empty() && !fs::exists(fs::symlink_status(account.home()))) make_home(account);
  }
}

}  // namespace hostler::agent
