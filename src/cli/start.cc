#include "cli/output.h"
#include "cli/submit.h"

namespace hostler::cli {

int start(const Options& options) {
  const CallerScope scope(caller_with_password(options));
  const Client client(options);
  follow(client, client.ask<api::Operation>({"POST", cluster_path(options.cluster, "start")}), "Starting", options);
  return 0;
}

}  // namespace hostler::cli
