#include "agent/machine/own_ssh.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "agent/machine/system_files.h"
#include "agent/machine/systemd.h"
#include "base/crypto.h"
#include "base/error.h"
#include "base/log.h"
#include "base/machine_layout.h"
#include "base/paths.h"
#include "base/process.h"

namespace hostler::agent {
namespace {

constexpr const char* kServerFile = "/etc/ssh/sshd_config";
constexpr const char* kServerDropIn = "/etc/ssh/sshd_config.d/00-hostler.conf";
constexpr const char* kClientFile = "/etc/ssh/ssh_config";
constexpr const char* kClientDropIn = "/etc/ssh/ssh_config.d/hostler.conf";

fs::path kept_keys_folder() { return fs::path(kOwnSshFolder) / "kept_keys"; }
fs::path certificate_file() { return fs::path(kOwnSshFolder) / "host-cert.pub"; }

// It checks the settings as `sshd -t` does.
std::string sshd_dump() {
  // sshd insists on it, and a socket-activated one has it only while it runs.
  fs::create_directories("/run/sshd");
  return run_checked({.argv = {"sshd", "-T"}});
}

bool includes_folder_of(const fs::path& drop_in, const fs::path& main_file) {
  const std::string wanted = fmt::format("include {}/*.conf", drop_in.parent_path().string());
  return std::ranges::any_of(split(read_file_if_present(main_file).value_or(""), '\n'),
                             [&](const std::string& line) { return lower(trim(line)) == wanted; });
}

// Ed25519 where there is one, as clients prefer it.
std::string public_host_key(const std::string& dump) {
  std::string chosen;
  for (const std::string& file : sshd_values(dump, "hostkey")) {
    const Strings words = split(trim(read_file_if_present(file + ".pub").value_or("")), ' ');
    if (words.size() >= 2 && (chosen.empty() || words[0] == "ssh-ed25519")) chosen = words[0] + " " + words[1];
  }
  return chosen;
}

// With it the cluster's machines know each other, with no list of keys to keep up. Returns whether it is new.
bool certify_host_key(const rpc::SshOrders& orders, const std::string& host_key, const Journal& journal) {
  const std::string names = join(orders.host_names(), ",");
  const std::string mark = fingerprint(orders.host_authority() + host_key + names);
  if (read_file_if_present(certificate_file()).value_or("").find(mark) != std::string::npos) return false;
  const fs::path scratch = fs::path(layout::kRun) / "signing";
  make_folder(scratch, 0700);
  write_file(scratch / "authority", orders.host_authority(), {.mode = 0600});
  write_file(scratch / "host.pub", fmt::format("{} {}\n", host_key, mark));
  run_checked({.argv = {"ssh-keygen", "-q", "-s", scratch / "authority", "-h", "-I", orders.host_names(0), "-n", names,
                        scratch / "host.pub"}});
  journal.write(certificate_file(), read_file(scratch / "host-cert.pub"));
  fs::remove_all(scratch);
  return true;
}

// Of two values sshd takes the first. A file of hostler's own spares the main one, which packages update.
bool add_server_settings(const std::string& settings, const Strings& keys_files, const Journal& journal) {
  const std::string main_text = read_file(kServerFile);
  const bool has_block = with_block(main_text, "") != main_text;
  try {
    if (!has_block && includes_folder_of(kServerDropIn, kServerFile)) {
      const bool changed = journal.write(kServerDropIn, with_block("", settings));
      if (sshd_values(sshd_dump(), "authorizedkeysfile") == keys_files) return changed;
      journal.release(kServerDropIn);
    }
    const bool changed = journal.set_block(kServerFile, settings);
    sshd_dump();
    return changed;
  } catch (const Error&) {
    journal.release(kServerDropIn);
    replace_content(kServerFile, main_text);
    throw;
  }
}

void add_client_settings(const std::string& settings, const Journal& journal) {
  if (settings.empty()) return;
  if (includes_folder_of(kClientDropIn, kClientFile)) {
    journal.write(kClientDropIn, with_block("", settings));
  } else {
    // The lines that follow are for every host, as they were.
    journal.set_block(kClientFile, settings + "Host *\n");
  }
}

}  // namespace

Strings sshd_values(const std::string& dump, const std::string& name) {
  Strings values;
  for (const std::string& line : split(dump, '\n')) {
    if (!lower(line).starts_with(name + " ")) continue;
    std::ranges::copy(split_nonempty(line.substr(name.size()), ' '), std::back_inserter(values));
  }
  return values;
}

Strings authorized_keys_files(const std::string& ordered_folder, const Strings& present, HomeKeys home_keys) {
  // These come first, because a home may be on a server that does not answer.
  Strings files{ordered_folder + "/%u", kept_keys_folder() / "%u"};
  if (home_keys == HomeKeys::kIgnored) {
    // The link's account has its home there.
    files.emplace_back("/var/lib/%u/.ssh/authorized_keys");
    return files;
  }
  std::ranges::copy_if(present, std::back_inserter(files),
                       [](const std::string& file) { return file != "none" && !is_within(file, kOwnSshFolder); });
  return files;
}

fs::path expand_keys_file(const std::string& pattern, const std::string& user, const std::string& home, uid_t uid) {
  const std::map<char, std::string> tokens{{'%', "%"}, {'h', home}, {'u', user}, {'U', std::to_string(uid)}};
  std::string path;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' && i + 1 < pattern.size() && tokens.contains(pattern[i + 1])) {
      path += tokens.at(pattern[++i]);
    } else {
      path += pattern[i];
    }
  }
  return fs::path(home) / path;
}

std::string configure_ssh(const rpc::SshOrders& orders, HomeKeys home_keys, const Journal& journal) {
  journal.claim(kOwnSshFolder);
  const std::string dump = sshd_dump();
  std::string host_key = public_host_key(dump);
  const Strings keys_files =
      authorized_keys_files(orders.authorized_keys_folder(), sshd_values(dump, "authorizedkeysfile"), home_keys);
  std::string settings = fmt::format("AuthorizedKeysFile {}\n", join(keys_files, " "));
  bool changed = false;
  // A site that signs its own host keys has made its machines known to each other already.
  const bool has_own_certificate = std::ranges::any_of(sshd_values(dump, "hostcertificate"),
                                                       [](const auto& file) { return file != certificate_file(); });
  if (!host_key.empty() && !has_own_certificate) {
    changed = certify_host_key(orders, host_key, journal);
    settings += fmt::format("HostCertificate {}\n", certificate_file().string());
  }
  changed |= add_server_settings(settings, keys_files, journal);
  add_client_settings(orders.client_settings(), journal);
  if (!changed) return host_key;
  reload_sshd();
  if (!sshd_values(dump, "allowusers").empty() || !sshd_values(dump, "allowgroups").empty()) {
    log("sshd has AllowUsers or AllowGroups, and lets in only those of the cluster's users whom they name");
  }
  return host_key;
}

void keep_keys(const std::string& user, const fs::path& path, const Journal& journal) {
  const Strings entries = user.empty() ? Strings() : look_up_entries("passwd", {user});
  if (entries.empty()) return;
  const std::string home = split(entries.front(), ':').at(5);
  const AccountIds ids = account_ids(user);
  std::string keys;
  for (const std::string& pattern : sshd_values(sshd_dump(), "authorizedkeysfile")) {
    const fs::path file = expand_keys_file(pattern, user, home, ids.uid);
    if (!is_within(fs::weakly_canonical(file), path)) continue;
    // As the user, who could have put a link there.
    const RunResult content = run({.argv = {"cat", "--", file}, .uid = ids.uid, .gid = ids.gid});
    if (content.ok) keys += content.out + "\n";
  }
  if (!keys.empty()) journal.write(kept_keys_folder() / user, keys);
}

void reload_sshd() {
  if (has_systemd()) {
    // One that does not run reads its settings when it starts.
    const Strings units = active_units({"ssh.service", "sshd.service"});
    if (!units.empty()) systemctl({"reload-or-restart", units.front()});
    return;
  }
  const auto pid = parse_int(trim(read_file_if_present("/run/sshd.pid").value_or("")));
  const auto process = pid ? Process::attach(static_cast<pid_t>(*pid)) : std::nullopt;
  if (!process || !read_file(fmt::format("/proc/{}/comm", *pid)).starts_with("sshd")) return;
  // It closes its port, starts anew, and writes its id once it listens again.
  const auto written = fs::last_write_time("/run/sshd.pid");
  process->signal(SIGHUP);
  poll_until(5s, [&] {
    std::error_code missing;
    return fs::last_write_time("/run/sshd.pid", missing) != written && !missing;
  });
}

}  // namespace hostler::agent
