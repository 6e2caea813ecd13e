#include "steward/credentials.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/machine_layout.h"
#include "net/certificates.h"
#include "providers/provider.h"

namespace hostler::steward {

std::string agent_hub_address() { return fmt::format("{}:{}", machine_address(0), layout::kAgentHubPort); }

std::string issue_credentials(const rpc::Secrets& secrets, const std::string& identity) {
  const KeyPair own =
      issue_certificate({secrets.authority_certificate(), secrets.authority_key()}, identity, CertificateUse::kClient);
  rpc::AgentCredentials credentials;
  credentials.set_steward_address(agent_hub_address());
  credentials.set_authority_certificate(secrets.authority_certificate());
  credentials.set_certificate(own.certificate);
  credentials.set_private_key(own.private_key);
  return to_json(credentials);
}

}  // namespace hostler::steward
