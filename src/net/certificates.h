#pragma once

#include <string>

// A cluster's own certificate authority. All keys are P-256, and everything is PEM.
namespace hostler {

struct KeyPair {
  std::string certificate;
  std::string private_key;
};

enum class CertificateUse { kServer, kClient };

KeyPair make_authority(const std::string& name);
KeyPair issue_certificate(const KeyPair& authority, const std::string& name, CertificateUse use);

}  // namespace hostler
