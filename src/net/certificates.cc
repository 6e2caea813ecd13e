#include "net/certificates.h"

#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <vector>

#include "base/error.h"

namespace hostler {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw Error(ErrorKind::kFailed, "OpenSSL could not make a certificate");
}

template <typename Object, typename Free>
std::unique_ptr<Object, Free> own(Object* object, Free free) {
  require(object != nullptr);
  return {object, free};
}

auto reader(const std::string& pem) { return own(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free); }

template <typename Write>
std::string written(Write write) {
  const auto memory = own(BIO_new(BIO_s_mem()), BIO_free);
  require(write(memory.get()) == 1);
  char* data = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(memory.get(), &data));
  return {data, size};
}

// Signs itself where there is no issuer.
KeyPair make(const std::string& name, const std::vector<std::pair<int, std::string>>& extensions, X509* issuer,
             EVP_PKEY* issuer_key) {
  constexpr long kDay = 86400;
  const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto certificate = own(X509_new(), X509_free);
  const auto serial = own(BN_new(), BN_free);
  X509* made = certificate.get();
  require(BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1);
  BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(made));
  X509_set_version(made, X509_VERSION_3);
  // A certificate ends with its machine or its cluster, and a wrong clock must not lock an agent out.
  X509_gmtime_adj(X509_getm_notBefore(made), -365 * kDay);
  X509_gmtime_adj(X509_getm_notAfter(made), 36500 * kDay);
  require(X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                                     reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1);
  X509_set_issuer_name(made, X509_get_subject_name(issuer != nullptr ? issuer : made));
  X509_set_pubkey(made, key.get());
  for (const auto& [id, value] : extensions) {
    X509_add_ext(made, own(X509V3_EXT_conf_nid(nullptr, nullptr, id, value.c_str()), X509_EXTENSION_free).get(), -1);
  }
  require(X509_sign(made, issuer_key != nullptr ? issuer_key : key.get(), EVP_sha256()) > 0);
  return {.certificate = written([&](BIO* out) { return PEM_write_bio_X509(out, made); }),
          .private_key = written([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

}  // namespace

KeyPair make_authority(const std::string& name) {
  return make(name, {{NID_basic_constraints, "critical,CA:TRUE"}, {NID_key_usage, "keyCertSign"}}, nullptr, nullptr);
}

Issuer::Issuer(const KeyPair& authority)
    : certificate_(own(PEM_read_bio_X509(reader(authority.certificate).get(), nullptr, nullptr, nullptr), X509_free)),
      key_(own(PEM_read_bio_PrivateKey(reader(authority.private_key).get(), nullptr, nullptr, nullptr),
               EVP_PKEY_free)) {}

KeyPair Issuer::issue(const std::string& name, CertificateUse use) const {
  return make(name,
              {{NID_basic_constraints, "critical,CA:FALSE"},
               {NID_ext_key_usage, use == CertificateUse::kServer ? "serverAuth" : "clientAuth"},
               {NID_subject_alt_name, "DNS:" + name}},
              certificate_.get(), key_.get());
}

}  // namespace hostler
