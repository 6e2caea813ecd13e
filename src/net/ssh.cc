#include "net/ssh.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>

#include <memory>

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"

namespace hostler {
namespace {

std::string wire_number(size_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16), static_cast<char>(number >> 8),
          static_cast<char>(number)};
}

std::string wire_string(const std::string& text) { return wire_number(text.size()) + text; }

std::string ed25519_point(const std::string& seed) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, reinterpret_cast<const unsigned char*>(seed.data()),
                                   seed.size()),
      EVP_PKEY_free);
  size_t size = 32;
  std::string point(size, '\0');
  if (!key || EVP_PKEY_get_raw_public_key(key.get(), reinterpret_cast<unsigned char*>(point.data()), &size) != 1) {
    throw Error(ErrorKind::kFailed, "cannot make an SSH key");
  }
  return point;
}

}  // namespace

SshKey ssh_key_from_seed(const std::string& seed) {
  constexpr size_t kBlock = 8;
  constexpr size_t kLineLength = 70;
  const std::string point = ed25519_point(seed);
  const std::string public_part = wire_string("ssh-ed25519") + wire_string(point);
  // OpenSSH's key file without a cipher: two equal check numbers, the key, a comment, and padding that counts up.
  std::string private_part =
      wire_number(0) + wire_number(0) + public_part + wire_string(seed + point) + wire_string("");
  for (char pad = 1; private_part.size() % kBlock != 0; ++pad) private_part += pad;
  const std::string body =
      absl::Base64Escape(std::string("openssh-key-v1") + '\0' + wire_string("none") + wire_string("none") +
                         wire_string("") + wire_number(1) + wire_string(public_part) + wire_string(private_part));
  std::string file = "-----BEGIN OPENSSH PRIVATE KEY-----\n";
  for (size_t at = 0; at < body.size(); at += kLineLength) file += body.substr(at, kLineLength) + "\n";
  return {file + "-----END OPENSSH PRIVATE KEY-----\n", "ssh-ed25519 " + absl::Base64Escape(public_part)};
}

std::string certify_ssh_key(const std::string& authority_key_file, const std::string& public_key,
                            const std::string& principal, const std::string& holder) {
  const TemporaryFolder folder;
  write_file(folder.path() / "key.pub", public_key + "\n");
  // Valid from the past, for a machine whose clock is behind.
  const RunResult signing = run({.argv = {"ssh-keygen", "-q", "-s", authority_key_file, "-I", holder, "-n", principal,
                                          "-V", "-5m:+5m", folder.path() / "key.pub"}});
  if (!signing.ok) throw Error(ErrorKind::kInvalid, "OpenSSH cannot certify that public key");
  return std::string(trim(read_file(folder.path() / "key-cert.pub")));
}

SshKey make_ssh_key(const std::string& comment) {
  SshKey key = ssh_key_from_seed(absl::HexStringToBytes(random_hex(32)));
  key.public_key += " " + comment;
  return key;
}

std::string kept_ssh_key(const std::string& file, const std::string& comment) {
  if (const auto kept = read_file_if_present(file + ".pub")) return *kept;
  const SshKey key = make_ssh_key(comment);
  write_file(file, key.private_key, {.mode = 0600, .durable = true});
  write_file(file + ".pub", key.public_key, {.durable = true});
  return key.public_key;
}

}  // namespace hostler
