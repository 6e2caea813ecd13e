#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

// A cluster's own certificate authority. All keys are P-256, and everything is PEM.
namespace hostler {

struct KeyPair {
  std::string certificate;
  std::string private_key;
};

enum class CertificateUse { kServer, kClient };

KeyPair make_authority(const std::string& name);

// Reading an authority takes longer than issuing with it, so keep one for many certificates.
class Issuer {
 public:
  explicit Issuer(const KeyPair& authority);

  KeyPair issue(const std::string& name, CertificateUse use) const;

 private:
  std::shared_ptr<X509> certificate_;
  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace hostler
