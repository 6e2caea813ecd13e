#include <fmt/core.h>

#include "cli/output.h"
#include "cli/submit.h"

namespace hostler::cli {

int start(const Options& options) {
  const CallerScope scope(caller_with_password(options));
  const auto operation = Client(options).ask<api::Operation>({"POST", cluster_path(options.cluster, "start")});
  if (!options.async) {
    await_ready(Client(options).within(operation.project(), operation.location()), operation, operation.cluster(),
                options);
  } else if (!print_structured(operation, options.format)) {
    fmt::print("Starting {0}. See `hostler describe {0}`.\n", operation.cluster());
  }
  return 0;
}

}  // namespace hostler::cli
