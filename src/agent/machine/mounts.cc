#include "agent/machine/mounts.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <sys/mount.h>

#include <algorithm>
#include <ranges>

#include "agent/machine/local_ssds.h"
#include "agent/machine/own_ssh.h"
#include "agent/machine/system_files.h"
#include "base/crypto.h"
#include "base/error.h"
#include "base/log.h"
#include "base/machine_layout.h"
#include "base/paths.h"
#include "base/process.h"

namespace hostler::agent {
namespace {

constexpr Duration kMountLimit = 90s;

// One of hostler's mounts. A path may be a mount point of the machine's own too, such as a disk at /home.
struct Record {
  std::string order;
  // How many mounts lie below it at its path.
  int64_t depth = 0;
  // Without links.
  std::string path;
};

fs::path records_file() { return fs::path(layout::kRun) / "mounts"; }

std::vector<Record> read_records() {
  std::vector<Record> records;
  for (const std::string& line : split_nonempty(read_file_if_present(records_file()).value_or(""), '\n')) {
    const Strings fields = split(line, '\t');
    records.push_back({fields.at(0), std::stoll(fields.at(1)), fields.at(2)});
  }
  return records;
}

void write_records(const std::vector<Record>& records) {
  std::string text;
  for (const Record& record : records) text += fmt::format("{}\t{}\t{}\n", record.order, record.depth, record.path);
  write_file(records_file(), text);
}

std::vector<MountEntry> mounts_at(const std::string& path) {
  std::vector<MountEntry> entries = parse_mountinfo(read_file("/proc/self/mountinfo"));
  std::erase_if(entries, [&](const MountEntry& entry) { return entry.path != path; });
  return entries;
}

bool is_mounted(const Record& record) { return std::ssize(mounts_at(record.path)) > record.depth; }

std::string order_of(const rpc::FileSystem& mount) { return fingerprint(mount.SerializeAsString()); }

void unmount(const Record& record) {
  if (!is_mounted(record)) return;
  // Not through umount, whose helpers would ask the server.
  checked(umount2(record.path.c_str(), MNT_DETACH | UMOUNT_NOFOLLOW), "unmount " + record.path);
}

void mount_one(rpc::FileSystem mount, const std::string& link_user, const Journal& journal) {
  Record record{.order = order_of(mount)};
  journal.ensure_folder(mount.path());
  record.path = fs::canonical(mount.path());
  if (mount.local_ssds()) {
    mount.set_source(prepare_local_ssds(mount.type()));
    // A machine type without any has a plain folder.
    if (mount.source().empty()) return make_folder(mount.path(), mount.mode());
  }
  const std::vector<MountEntry> present = mounts_at(record.path);
  // The machine's own fstab has seen to it.
  if (!present.empty() && present.back().source == mount.source()) return;
  record.depth = std::ssize(present);
  keep_keys(link_user, record.path, journal);

  std::vector<Record> records = read_records();
  records.push_back(record);
  write_records(records);
  const RunResult result = run({.argv = mount_command(mount), .timeout = kMountLimit});
  if (!result.ok) {
    const std::string said = printable(replace_all(last_lines(trim(result.err + result.out), 2), "\n", " "));
    throw Error(ErrorKind::kFailed, fmt::format("cannot mount {} at {}: {}", mount.source(), mount.path(),
                                                said.empty() ? "mount " + result.exit_description : said));
  }
  if (mount.local_ssds()) make_folder(mount.path(), mount.mode());
  log("mounted {} at {}", mount.source(), mount.path());
}

// Returns the records that stay. A mount inside one that goes is made again.
std::vector<Record> unmount_unordered(const rpc::StorageOrders& orders) {
  std::vector<Record> records = read_records();
  Strings going;
  for (const Record& record : records) {
    if (std::ranges::count(orders.mounts(), record.order, order_of) == 0) going.push_back(record.path);
  }
  const auto goes = [&](const Record& record) {
    return std::ranges::any_of(going, [&](const std::string& path) { return is_within(record.path, path); });
  };
  for (const Record& record : std::views::reverse(records)) {
    if (goes(record)) unmount(record);
  }
  std::erase_if(records, [&](const Record& record) { return goes(record) || !is_mounted(record); });
  return records;
}

}  // namespace

std::vector<MountEntry> parse_mountinfo(std::string_view text) {
  std::vector<MountEntry> entries;
  for (const std::string& line : split_nonempty(text, '\n')) {
    const Strings fields = split(line, ' ');
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() < 6 || fields.end() - dash < 3) continue;
    MountEntry& entry = entries.emplace_back();
    absl::CUnescape(fields[4], &entry.path);
    absl::CUnescape(dash[2], &entry.source);
  }
  return entries;
}

Strings mount_command(const rpc::FileSystem& mount) {
  Strings options = split_nonempty(mount.options(), ',');
  // The agent does the retrying, and says meanwhile what is wrong.
  if (mount.type().starts_with("nfs")) {
    std::erase_if(options, [](const std::string& option) { return option == "bg" || option.starts_with("retry="); });
    options.emplace_back("retry=0");
  }
  Strings command{"mount", "-t", mount.type()};
  if (!options.empty()) command.insert(command.end(), {"-o", join(options, ",")});
  // A source is users' text, and must not pass for an option.
  if (mount.source().starts_with('-')) command.emplace_back("--");
  command.insert(command.end(), {mount.source(), mount.path()});
  return command;
}

void apply_mounts(const rpc::StorageOrders& orders, const std::string& link_user, const Journal& journal,
                  const std::function<void(const std::string&)>& announce) {
  const std::vector<Record> kept = unmount_unordered(orders);
  write_records(kept);
  for (const rpc::FileSystem& mount : orders.mounts()) {
    if (std::ranges::count(kept, order_of(mount), &Record::order) > 0) continue;
    announce(fmt::format("mounting {} at {}", mount.local_ssds() ? "the local SSDs" : mount.source(), mount.path()));
    mount_one(mount, link_user, journal);
  }
}

bool has_lost_mount() { return !std::ranges::all_of(read_records(), is_mounted); }

bool unmount_at(const std::string& path) {
  const std::vector<Record> records = read_records();
  const auto record = std::ranges::find(records, path, &Record::path);
  if (record == records.end()) return false;
  unmount(*record);
  return true;
}

void unmount_all() { unmount_unordered({}); }

}  // namespace hostler::agent
