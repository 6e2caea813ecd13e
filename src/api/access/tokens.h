#pragma once

#include <map>
#include <optional>
#include <shared_mutex>

#include "proto/access.pb.h"
#include "store/database.h"

namespace hostler::api {

// Bearer tokens. Only a hash of each secret is stored.
class Tokens {
 public:
  explicit Tokens(Database& database);

  // From its name, role and project. The result alone has the secret.
  Token create(const Token& wanted);
  // These take a project, or nothing for all.
  TokenList list(const std::string& project) const;
  Token revoke(const std::string& id_or_name, const std::string& project);

  std::optional<Token> find(const std::string& secret) const;

 private:
  Database& database_;
  mutable std::shared_mutex mutex_;
  std::map<std::string, Token> by_hash_;
};

}  // namespace hostler::api
