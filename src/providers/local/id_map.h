#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Which of the host's ids a cluster's ids are.
namespace hostler::local {

inline constexpr uint32_t kIdCount = 65536;

struct IdRange {
  uint32_t inside;
  uint32_t outside;
  uint32_t count;
  bool operator==(const IdRange&) const = default;
};

struct IdMap {
  std::vector<IdRange> users;
  std::vector<IdRange> groups;
};

enum class CallerMapping {
  kNone,
  // The owner's login is the caller, so that it can write the caller's folders.
  kAsOwner,
  // Every id that a cluster's file may have is mapped, so that root inside can remove it.
  kBeside,
};

// The first id of the user's first large enough range in the text of /etc/subuid or /etc/subgid.
std::optional<uint32_t> find_subordinate_range(std::string_view text, std::string_view login, uid_t uid);
std::vector<IdRange> id_ranges(uint32_t first_subordinate, uint32_t caller, CallerMapping mapping);

// Throws kDenied, with the command that mends it, if the caller has no subordinate ids.
IdMap caller_id_map(CallerMapping mapping);
void apply_id_map(pid_t pid, const IdMap& map);

}  // namespace hostler::local
