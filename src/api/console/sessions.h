#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "api/access/tokens.h"
#include "base/caller.h"
#include "base/time.h"

namespace hostler::api {

// A browser sends its cookies to every port of a host. The key, which only the page's own origin can read, does not
// go with them.
struct SessionSecrets {
  std::string cookie;
  std::string key;
};

struct SignedIn {
  Token caller;
  // From the shell that ran `hostler console`. Absent for a token's session.
  std::optional<Caller> lent;
};

// The browsers that are signed in to the console. Kept in memory alone.
class Sessions {
 public:
  static constexpr std::chrono::seconds kIdleLimit = 24h;
  static constexpr std::chrono::seconds kLongestLife = 24h * 7;
  static constexpr size_t kMostPerCaller = 32;

  // The time of day, which unlike a steady clock goes on while a laptop sleeps.
  explicit Sessions(const Tokens& tokens, std::function<int64_t()> now = unix_seconds)
      : tokens_(tokens), now_(std::move(now)) {}

  // Good for one sign-in as the director's own user.
  std::string issue_code(Caller lent, std::chrono::seconds valid_for);
  // These throw kUnauthenticated.
  SessionSecrets open_with_code(const std::string& code);
  SessionSecrets open_with_token(const std::string& secret);

  // Counts as use of the session.
  std::optional<SignedIn> find(const SessionSecrets& secrets);
  void end(const SessionSecrets& secrets);

  // Whether a code, or a session from one, still holds.
  bool owner_is_expected();
  void end_for_owner();

 private:
  struct Code {
    Caller lent;
    int64_t expiry;
  };
  struct Entry {
    SignedIn who;
    // Empty for the owner.
    std::string token_secret;
    int64_t start = 0;
    int64_t last_use = 0;
  };

  // These need the lock.
  SessionSecrets open(Entry entry);
  bool holds(const Entry& entry) const;
  void forget_expired();

  const Tokens& tokens_;
  std::function<int64_t()> now_;
  std::mutex mutex_;
  // Both by a hash of the secrets, so that the time of a look-up tells nothing about them.
  std::map<std::string, Code> codes_;
  std::map<std::string, Entry> entries_;
};

}  // namespace hostler::api
