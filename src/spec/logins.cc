#include "spec/logins.h"

#include <fmt/core.h>

#include "spec/names.h"

namespace hostler {
namespace {

bool is_login(const std::string& login) {
  constexpr size_t kLongestLogin = 32;
  return is_word(login, "_.-") && login.size() <= kLongestLogin && login.find_first_of("0123456789.-") != 0;
}

// TYPE BASE64 [COMMENT], without the options that authorized_keys allows in front.
bool is_public_key(const std::string& key) {
  constexpr size_t kLongestKey = 16384;
  if (key.size() > kLongestKey || printable(key) != key || key.find('\n') != std::string::npos) return false;
  const Strings words = split_nonempty(key, ' ');
  if (words.size() < 2 || !is_word(words[0], "-@.") || !is_word(words[1], "+/=")) return false;
  return (words[0].starts_with("ssh-") || words[0].starts_with("ecdsa-") || words[0].starts_with("sk-")) &&
         words[1].starts_with("AAAA");
}

}  // namespace

bool check_login_name(const std::string& path, const std::string& login, Checker& check) {
  static const Ids kSystemNames{"root", "slurm", "munge", "mysql", "sshd", "nobody", "daemon", "nogroup", "tty"};
  if (!is_login(login)) {
    check.fault(path, fmt::format("{} must be a letter or _, then at most 31 letters, digits and _ . -", quote(login)));
    return false;
  }
  if (!kSystemNames.contains(lower(login))) return true;
  check.fault(path, fmt::format("{} is a system account of the cluster", quote(login)));
  return false;
}

void check_public_key(const std::string& path, const std::string& key, Checker& check) {
  if (is_public_key(std::string(trim(key)))) return;
  check.fault(path, "must be one line of an OpenSSH public key, such as \"ssh-ed25519 AAAA...\"");
}

}  // namespace hostler
