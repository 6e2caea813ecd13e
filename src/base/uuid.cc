#include "base/uuid.h"

#include <fmt/core.h>

#include "base/crypto.h"

namespace hostler {

std::string random_uuid() {
  return fmt::format("{}-{}-4{}-a{}-{}", random_hex(4), random_hex(2), random_hex(2).substr(1), random_hex(2).substr(1),
                     random_hex(6));
}

}  // namespace hostler
