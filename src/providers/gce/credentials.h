#pragma once

#include <mutex>

#include "providers/gce/client.h"
#include "providers/gce/transport.h"

namespace hostler::gce {

struct AccessToken {
  std::string value;
  // The project that a user's calls count against.
  std::string quota_project;
};

// Access tokens, each kept until shortly before it ends. The credentials are read anew for each, so a new login takes
// effect. A lack of them is thrown as kUnauthenticated.
class Credentials {
 public:
  Credentials(const ClientOptions& options, Transport& transport) : options_(options), transport_(transport) {}

  AccessToken token();
  // For one that was refused.
  void forget(const AccessToken& token);
  std::string account();

 private:
  // Null where the metadata server is to be asked.
  Json read_key_file() const;
  Json trade(const Json& key);
  std::string ask_metadata(const std::string& key);

  const ClientOptions& options_;
  Transport& transport_;
  std::mutex mutex_;
  AccessToken token_;
  // By the wall clock, which goes on while a laptop sleeps.
  int64_t renew_at_ = 0;
};

// The signed claim with which a service account's key asks for a token.
std::string make_assertion(const Json& key, const std::string& audience, int64_t now);

}  // namespace hostler::gce
