#include "base/user.h"

#include <unistd.h>

#include <cstdlib>

#include "base/process.h"

namespace hostler {

std::string caller_login() {
  // A static program cannot safely load the host's name service modules, so getent asks them.
  const std::string entry = run_checked({.argv = {"getent", "passwd", std::to_string(getuid())}});
  return entry.substr(0, entry.find(':'));
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace hostler
