#include "steward/credentials.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/machine_layout.h"
#include "base/machine_settings.h"
#include "net/endpoint.h"
#include "providers/provider.h"

namespace hostler::steward {

std::string agent_hub_address() {
  const auto settings = machine_settings();
  if (!settings) return fmt::format("{}:{}", machine_address(0), layout::kAgentHubPort);
  const std::string& address = settings->steward_address();
  return Endpoint::parse(address.empty() ? settings->name() : address, layout::kAgentHubPort).text();
}

std::string agent_hub_listening_address() {
  // A real machine may get its address after the steward has started.
  return machine_settings() ? fmt::format("0.0.0.0:{}", Endpoint::parse(agent_hub_address()).port)
                            : agent_hub_address();
}

CredentialIssuer::CredentialIssuer(rpc::Secrets secrets)
    : secrets_(std::move(secrets)), issuer_({secrets_.authority_certificate(), secrets_.authority_key()}) {}

KeyPair CredentialIssuer::for_steward() const { return issuer_.issue(layout::kStewardName, CertificateUse::kServer); }

std::string CredentialIssuer::for_machine(const std::string& identity) const {
  const KeyPair own = issuer_.issue(identity, CertificateUse::kClient);
  rpc::AgentCredentials credentials;
  const bool is_here = identity == secrets_.controller_identity() && machine_settings();
  const std::string address = agent_hub_address();
  credentials.set_steward_address(is_here ? fmt::format("127.0.0.1:{}", Endpoint::parse(address).port) : address);
  credentials.set_authority_certificate(secrets_.authority_certificate());
  credentials.set_certificate(own.certificate);
  credentials.set_private_key(own.private_key);
  return to_json(credentials);
}

}  // namespace hostler::steward
