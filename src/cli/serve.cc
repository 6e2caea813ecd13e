#include <fmt/core.h>

#include "api/console/browser.h"
#include "api/server.h"
#include "base/error.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "spec/defaults.h"
#include "spec/validate.h"

namespace hostler::cli {
namespace {

Endpoint listen_endpoint(const std::string& given) {
  try {
    return Endpoint::parse(given);
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("--listen: {}", error.what()));
  }
}

Strings public_origins(const Strings& urls) {
  Strings origins;
  try {
    for (const std::string& url : urls) origins.push_back(api::origin_of(url));
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("--public-url: {}", error.what()));
  }
  return origins;
}

void require_known_provider(const std::string& provider) {
  model::Cluster spec;
  spec.set_provider(provider);
  for (const Fault& fault : validate(spec)) {
    if (fault.path == "provider") throw Error(ErrorKind::kInvalid, "--provider: " + fault.message);
  }
}

}  // namespace

int serve(const Options& options) {
  const ServeFlags& flags = options.serve;
  const std::string provider = options.overrides.provider.empty() ? kLocalProvider : options.overrides.provider;
  require_known_provider(provider);
  if (flags.certificate_file.empty() != flags.key_file.empty())
    throw Error(ErrorKind::kInvalid, "--tls-cert and --tls-key go together");
  if (flags.most_connections < 1) throw Error(ErrorKind::kInvalid, "--max-connections is at least 1");

  prepare_daemon();
  // A request may hold connections to a steward or a machine besides its own, and a terminal holds ten files.
  allow_files(1024 + (uint64_t{10} * flags.most_connections));
  api::run_team_server(
      api::Home::from_environment(),
      {listen_endpoint(flags.listen),
       flags.certificate_file,
       flags.key_file,
       flags.most_connections,
       {provider, flags.allowed_projects, flags.allowed_service_accounts, public_origins(flags.public_urls)}},
      [](const std::string& url, bool has_tokens) {
        fmt::print("Serving on {}\n", url);
        remark("The console is at /console/.");
        remark(has_tokens ? "Every request needs a token."
                          : "There is no token yet. Make one with: hostler token create --role admin");
      });
}

}  // namespace hostler::cli
