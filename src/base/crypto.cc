#include "base/crypto.h"

#include <absl/strings/escaping.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <sys/random.h>

#include "base/error.h"

namespace hostler {

std::string random_hex(size_t bytes) {
  std::string data(bytes, '\0');
  checked(getrandom(data.data(), bytes, 0), "read random bytes");
  return absl::BytesToHexString(data);
}

std::string sha256_hex(std::string_view data) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(data.data()), data.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return absl::BytesToHexString(digest);
}

std::string fingerprint(std::string_view data) { return sha256_hex(data).substr(0, 16); }

std::string derive_secret(std::string_view secret, std::string_view purpose) {
  std::string derived(SHA256_DIGEST_LENGTH, '\0');
  if (HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
           reinterpret_cast<const unsigned char*>(purpose.data()), purpose.size(),
           reinterpret_cast<unsigned char*>(derived.data()), nullptr) == nullptr) {
    throw Error(ErrorKind::kFailed, "cannot derive a secret");
  }
  return derived;
}

}  // namespace hostler
