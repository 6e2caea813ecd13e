#include "cli/remote.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "base/user.h"
#include "formats/google/versions.h"
#include "spec/names.h"

namespace hostler::cli {

std::optional<Remote> Remote::from_environment() {
  constexpr uint16_t kHttpPort = 80;
  constexpr uint16_t kHttpsPort = 443;
  Remote remote{.url = std::string(trim(environment("HOSTLER_URL").value_or("")))};
  if (remote.url.empty()) return std::nullopt;
  while (remote.url.ends_with('/')) remote.url.pop_back();
  const size_t mark = remote.url.find("://");
  const std::string scheme = lower(remote.url.substr(0, mark));
  if (mark == std::string::npos || (scheme != "http" && scheme != "https") || !is_word(remote.url, ":/.-_~[]")) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("HOSTLER_URL is {}, and must look like https://HOST:PORT", quote(remote.url)));
  }
  const std::string rest = remote.url.substr(mark + 3);
  const size_t slash = std::min(rest.find('/'), rest.size());
  remote.tls = scheme == "https";
  remote.endpoint = Endpoint::parse(rest.substr(0, slash), remote.tls ? kHttpsPort : kHttpPort);
  remote.base_path = rest.substr(slash);
  // Terraform is given the same server with a version, and users paste that.
  if (const std::string_view last = last_name(remote.base_path); version_named(last))
    remote.base_path.resize(remote.base_path.size() - last.size() - 1);

  remote.token = trim(environment("HOSTLER_TOKEN").value_or(""));
  if (!is_word(remote.token, "_-.~+/=")) {
    throw Error(
        ErrorKind::kInvalid,
        fmt::format("HOSTLER_URL is set, and HOSTLER_TOKEN is {}", remote.token.empty() ? "not" : "not a token"),
        "An admin makes one with `hostler token create`.");
  }
  return remote;
}

Stream Remote::connect() const {
  constexpr Duration kPatience = 20s;
  try {
    Stream stream(connect_to(endpoint, tls ? Reach::kAny : Reach::kLoopback, kPatience));
    stream.set_deadline(kPatience);
    if (tls) stream.connect_tls(TlsContext::for_client(environment("HOSTLER_CA_FILE").value_or("")), endpoint.host);
    return stream;
  } catch (const Error& error) {
    throw Error(error.kind(), error.what(),
                error.kind() == ErrorKind::kDenied ? "HOSTLER_CA_FILE can name the certificate of its authority."
                : error.kind() == ErrorKind::kInvalid && !tls
                    ? "The token would travel in the clear. Use https:// in HOSTLER_URL."
                    : fmt::format("HOSTLER_URL is {}. Unset it to use this machine's director.", url));
  }
}

}  // namespace hostler::cli
