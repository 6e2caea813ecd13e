#include "api/console/sessions.h"

#include "api/access/policy.h"
#include "base/crypto.h"
#include "base/error.h"

namespace hostler::api {
namespace {

constexpr size_t kSecretBytes = 32;
// Short enough to copy from a narrow terminal.
constexpr size_t kCodeBytes = 16;

std::string hash_of(const SessionSecrets& secrets) { return sha256_hex(secrets.cookie + "\n" + secrets.key); }

}  // namespace

std::string Sessions::issue_code(Caller lent, std::chrono::seconds valid_for) {
  const std::scoped_lock lock(mutex_);
  forget_expired();
  std::string code = random_hex(kCodeBytes);
  codes_[sha256_hex(code)] = {std::move(lent), now_() + valid_for.count()};
  return code;
}

SessionSecrets Sessions::open_with_code(const std::string& code) {
  const std::scoped_lock lock(mutex_);
  forget_expired();
  auto found = codes_.extract(sha256_hex(code));
  if (found.empty()) {
    throw Error(ErrorKind::kUnauthenticated, "this link has been used or has expired",
                "Run `hostler console` for a new one.");
  }
  Token owner = socket_owner();
  owner.set_name("(console)");
  return open({{owner, std::move(found.mapped().lent)}});
}

SessionSecrets Sessions::open_with_token(const std::string& secret) {
  const std::optional<Token> token = tokens_.find(secret);
  if (!token) {
    throw Error(ErrorKind::kUnauthenticated, "this token is unknown or revoked",
                "An admin makes one with `hostler token create`.");
  }
  const std::scoped_lock lock(mutex_);
  forget_expired();
  return open({{*token}, secret});
}

SessionSecrets Sessions::open(Entry entry) {
  std::vector<decltype(entries_)::iterator> own;
  for (auto other = entries_.begin(); other != entries_.end(); ++other) {
    if (other->second.who.caller.id() == entry.who.caller.id()) own.push_back(other);
  }
  if (own.size() >= kMostPerCaller)
    entries_.erase(std::ranges::min(own, {}, [](const auto& other) { return other->second.last_use; }));
  entry.start = entry.last_use = now_();
  SessionSecrets secrets{random_hex(kSecretBytes), random_hex(kSecretBytes)};
  entries_[hash_of(secrets)] = std::move(entry);
  return secrets;
}

std::optional<SignedIn> Sessions::find(const SessionSecrets& secrets) {
  const std::string hash = hash_of(secrets);
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(hash);
  if (found == entries_.end() || !holds(found->second)) return std::nullopt;
  found->second.last_use = now_();
  return found->second.who;
}

void Sessions::end(const SessionSecrets& secrets) {
  const std::scoped_lock lock(mutex_);
  entries_.erase(hash_of(secrets));
}

bool Sessions::owner_is_expected() {
  const std::scoped_lock lock(mutex_);
  forget_expired();
  return !codes_.empty() ||
         std::ranges::any_of(entries_, [](const auto& entry) { return entry.second.who.lent.has_value(); });
}

void Sessions::end_for_owner() {
  const std::scoped_lock lock(mutex_);
  codes_.clear();
  std::erase_if(entries_, [](const auto& entry) { return entry.second.who.lent.has_value(); });
}

bool Sessions::holds(const Entry& entry) const {
  return now_() - entry.last_use < kIdleLimit.count() && now_() - entry.start < kLongestLife.count() &&
         (entry.who.lent || tokens_.find(entry.token_secret));
}

void Sessions::forget_expired() {
  std::erase_if(codes_, [&](const auto& code) { return now_() >= code.second.expiry; });
  std::erase_if(entries_, [&](const auto& entry) { return !holds(entry.second); });
}

}  // namespace hostler::api
