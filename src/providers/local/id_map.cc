#include "providers/local/id_map.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/machine_layout.h"
#include "base/process.h"
#include "base/user.h"

namespace hostler::local {
namespace {

// Root needs no entry in /etc/subuid. This lies above what useradd and systemd hand out.
constexpr uint32_t kRootsRange = 2'000'000'000;

// Past every range in both files.
int64_t first_free_id() {
  int64_t free = 100'000;
  for (const char* file : {"/etc/subuid", "/etc/subgid"}) {
    for (const std::string& line : split(read_file_if_present(file).value_or(""), '\n')) {
      const Strings fields = split(trim(line), ':');
      if (fields.size() == 3)
        free = std::max(free, parse_int(fields[1]).value_or(0) + parse_int(fields[2]).value_or(0));
    }
  }
  return free;
}

uint32_t subordinate_range(const char* file, const std::string& login) {
  if (const auto first = find_subordinate_range(read_file_if_present(file).value_or(""), login, getuid()))
    return *first;
  const std::string range = fmt::format("{}-{}", first_free_id(), first_free_id() + kIdCount - 1);
  throw Error(ErrorKind::kDenied, fmt::format("{} gives {} no range of 65,536 subordinate ids", file, login),
              fmt::format("sudo usermod --add-subuids {0} --add-subgids {0} {1}", range, shell_quote(login)));
}

void apply_ranges(pid_t pid, const std::string& kind, const std::vector<IdRange>& ranges) {
  std::string table;
  for (const IdRange& range : ranges) table += fmt::format("{} {} {}\n", range.inside, range.outside, range.count);
  if (getuid() == 0) {
    write_all(open_file(fmt::format("/proc/{}/{}_map", pid, kind), O_WRONLY).get(), table);
  } else {
    run_checked({.argv = split_nonempty(fmt::format("new{}map {} {}", kind, pid, replace_all(table, "\n", " ")), ' ')});
  }
}

}  // namespace

std::optional<uint32_t> find_subordinate_range(std::string_view text, std::string_view login, uid_t uid) {
  for (const std::string& line : split(text, '\n')) {
    const Strings fields = split(trim(line), ':');
    if (fields.size() != 3 || (fields[0] != login && fields[0] != std::to_string(uid))) continue;
    const int64_t first = parse_int(fields[1]).value_or(0);
    if (first > 0 && first < UINT32_MAX - kIdCount && parse_int(fields[2]).value_or(0) >= kIdCount) return first;
  }
  return std::nullopt;
}

std::vector<IdRange> id_ranges(uint32_t first_subordinate, uint32_t caller, CallerMapping mapping) {
  constexpr uint32_t kOwner = layout::kOwnerUid;
  if (mapping == CallerMapping::kNone) return {{0, first_subordinate, kIdCount}};
  if (mapping == CallerMapping::kBeside) return {{0, first_subordinate, kIdCount}, {kIdCount, caller, 1}};
  return {{0, first_subordinate, kOwner},
          {kOwner, caller, 1},
          {kOwner + 1, first_subordinate + kOwner + 1, kIdCount - kOwner - 1}};
}

IdMap caller_id_map(CallerMapping mapping) {
  if (getuid() == 0) return {id_ranges(kRootsRange, 0, mapping), id_ranges(kRootsRange, getgid(), mapping)};
  const std::string login = caller_login();
  return {id_ranges(subordinate_range("/etc/subuid", login), getuid(), mapping),
          id_ranges(subordinate_range("/etc/subgid", login), getgid(), mapping)};
}

void apply_id_map(pid_t pid, const IdMap& map) {
  apply_ranges(pid, "uid", map.users);
  apply_ranges(pid, "gid", map.groups);
}

}  // namespace hostler::local
