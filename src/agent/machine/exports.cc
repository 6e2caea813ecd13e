#include "agent/machine/exports.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "agent/machine/systemd.h"
#include "base/crypto.h"
#include "base/error.h"
#include "base/process.h"

namespace hostler::agent {
namespace {

constexpr const char* kExportsFile = "/etc/exports.d/hostler.exports";

std::string escaped(const std::string& path) {
  std::string text;
  for (const unsigned char c : path) {
    const bool plain = std::isalnum(c) != 0 || std::string_view("/._-").find(static_cast<char>(c)) != std::string::npos;
    text += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return text;
}

}  // namespace

std::string exports_text(const rpc::StorageOrders& orders) {
  // A line without clients would export to everybody.
  if (orders.clients().empty()) return {};
  std::string text;
  for (const rpc::Folder& share : orders.shares()) {
    text += escaped(share.path());
    // Start-up scripts write to shares as root. The id serves file systems that have none, and outlasts a reboot.
    const std::string id = sha256_hex(share.path()).substr(0, 32);
    for (const std::string& client : orders.clients()) {
      text += fmt::format(" \\\n  {}(rw,sync,no_subtree_check,no_root_squash,fsid={})", client, id);
    }
    text += "\n";
  }
  return text;
}

void export_shares(const rpc::StorageOrders& orders, const Journal& journal) {
  for (const rpc::Folder& share : orders.shares()) journal.ensure_folder(share.path(), share.mode());
  const std::string text = exports_text(orders);
  if (text.empty()) return withdraw_exports(journal);
  journal.write(kExportsFile, "# Written by hostler from the cluster file. Changes made here are lost.\n" + text);
  if (has_systemd() && active_units({"nfs-server.service"}).empty()) systemctl({"start", "nfs-server.service"});
  const RunResult result = run({.argv = {"exportfs", "-r"}});
  // It also fails for an export of the machine's own whose folder is gone, and still does the rest.
  const bool ours = result.err.empty() || result.err.find("hostler") != std::string::npos ||
                    std::ranges::any_of(orders.shares(), [&](const rpc::Folder& share) {
                      return result.err.find(share.path()) != std::string::npos;
                    });
  if (!result.ok && ours) {
    throw Error(ErrorKind::kFailed, fmt::format("cannot export the shares: exportfs {}: {}", result.exit_description,
                                                printable(last_lines(trim(result.err), 3))));
  }
}

void withdraw_exports(const Journal& journal) {
  if (!fs::exists(kExportsFile)) return;
  journal.release(kExportsFile);
  if (find_program("exportfs")) run({.argv = {"exportfs", "-r"}});
}

}  // namespace hostler::agent
