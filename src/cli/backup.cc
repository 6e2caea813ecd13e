#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"
#include "proto/recovery.pb.h"

namespace hostler::cli {

int backup(const Options& options) {
  rpc::BackupFile file;
  file.set_path(fs::absolute(options.file));
  file = Client(options).ask<rpc::BackupFile>({"POST", cluster_path(options.cluster, "backups"), {}, to_json(file)});
  if (print_structured(file, options.format)) return 0;
  fmt::print("Saved {} in {} ({:.1f} MB). It holds the cluster's keys, and none of its users' files.\n", file.cluster(),
             options.file, static_cast<double>(file.bytes()) / 1e6);
  return 0;
}

}  // namespace hostler::cli
