#include "api/access/tokens.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/error.h"
#include "base/json.h"
#include "spec/names.h"
#include "spec/scope.h"

namespace hostler::api {
namespace {

constexpr size_t kMostTokens = 10'000;

void require_sound(const Token& token) {
  if (token.role() < VIEWER || token.role() > ADMIN)
    throw Error(ErrorKind::kInvalid, "a token's role is viewer, editor or admin");
  if (!is_word(token.name(), "._-@") || token.name().size() > kLongestLabel) {
    throw Error(ErrorKind::kInvalid, fmt::format("the token's name {} must be at most {} letters, digits and . _ - @",
                                                 quote(token.name()), kLongestLabel));
  }
  require_sound_scope({token.project()});
}

bool is_called(const Token& token, const std::string& word) { return token.id() == word || token.name() == word; }

}  // namespace

Tokens::Tokens(Database& database) : database_(database) {
  for (const Strings& row : database_.query("SELECT hash, record FROM tokens"))
    by_hash_[row[0]] = from_json<Token>(row[1]);
}

Token Tokens::create(const Token& wanted) {
  Token token;
  token.set_id(random_hex(6));
  token.set_name(wanted.name().empty() ? token.id() : wanted.name());
  token.set_role(wanted.role());
  token.set_project(wanted.project());
  *token.mutable_create_time() = timestamp_now();
  require_sound(token);
  // With 256 random bits, a fast hash is as safe as a slow one.
  const std::string secret = "hostler_" + random_hex(32);
  const std::string hash = sha256_hex(secret);

  const std::scoped_lock lock(mutex_);
  if (by_hash_.size() >= kMostTokens)
    throw Error(ErrorKind::kNoCapacity, fmt::format("there are {} tokens already", kMostTokens), "Revoke some.");
  if (std::ranges::any_of(by_hash_, [&](const auto& entry) { return is_called(entry.second, token.name()); })) {
    throw Error(ErrorKind::kAlreadyExists, fmt::format("there is a token {} already", quote(token.name())),
                "Revoke it, or choose another name.");
  }
  database_.query("INSERT INTO tokens VALUES (?, ?, ?)", token.id(), hash, to_json(token));
  by_hash_[hash] = token;
  token.set_secret(secret);
  return token;
}

TokenList Tokens::list(const std::string& project) const {
  TokenList list;
  const std::shared_lock lock(mutex_);
  for (const auto& [hash, token] : by_hash_) {
    if (project.empty() || token.project() == project) *list.add_tokens() = token;
  }
  std::sort(list.mutable_tokens()->begin(), list.mutable_tokens()->end(),
            [](const Token& a, const Token& b) { return a.name() < b.name(); });
  return list;
}

Token Tokens::revoke(const std::string& id_or_name, const std::string& project) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(by_hash_, [&](const auto& entry) {
    return is_called(entry.second, id_or_name) && (project.empty() || entry.second.project() == project);
  });
  // The word is not repeated: it may be a secret that was pasted.
  if (found == by_hash_.end())
    throw Error(ErrorKind::kNotFound, "no token has that id or name", "`hostler token list` shows them.");
  database_.query("DELETE FROM tokens WHERE id = ?", found->second.id());
  return by_hash_.extract(found).mapped();
}

std::optional<Token> Tokens::find(const std::string& secret) const {
  const std::string hash = sha256_hex(secret);
  const std::shared_lock lock(mutex_);
  const auto found = by_hash_.find(hash);
  return found == by_hash_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace hostler::api
