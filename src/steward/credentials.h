#pragma once

#include <string>

#include "net/certificates.h"
#include "proto/steward.pb.h"

namespace hostler::steward {

// Where agents dial in, and where the steward listens for them.
std::string agent_hub_address();
std::string agent_hub_listening_address();

class CredentialIssuer {
 public:
  explicit CredentialIssuer(rpc::Secrets secrets);

  // The content of a machine's credentials file, with a new key.
  std::string for_machine(const std::string& identity) const;
  KeyPair for_steward() const;

 private:
  rpc::Secrets secrets_;
  Issuer issuer_;
};

}  // namespace hostler::steward
