#pragma once

#include <optional>

#include "net/endpoint.h"
#include "net/stream.h"

namespace hostler::cli {

// A team's director.
struct Remote {
  // Nothing unless $HOSTLER_URL is set.
  static std::optional<Remote> from_environment();

  Stream connect() const;

  // Without a final slash.
  std::string url;
  bool tls = false;
  Endpoint endpoint;
  // Empty unless a proxy serves it below a path.
  std::string base_path;
  std::string token;
};

}  // namespace hostler::cli
