#include <fmt/core.h>

#include "cli/output.h"
#include "cli/submit.h"
#include "proto/recovery.pb.h"

namespace hostler::cli {
namespace {

std::string consequences(const rpc::BackupFile& file) {
  const std::vector<Strings> replaced{
      {"~", "the queue, the job history and the events go back to that time: later ones ARE LOST"},
      {"~", "nodes that hostler made are made anew, and their batch jobs run again"},
      {"=", "the cluster's file and its storage stay as they are now"}};
  const std::vector<Strings> made{{"+", "the cluster as its file then was, with all its machines"},
                                  {"+", "the queue, the job history and the events of that time"},
                                  {"=", "storage that is still there is used; any other starts empty"}};
  return fmt::format("Plan: restore cluster {} from the backup of {}\n{}", file.cluster(), format_time(file.time()),
                     table(file.replaces() ? replaced : made, "  "));
}

}  // namespace

int restore(const Options& options) {
  const Client client(options);
  rpc::BackupFile asked;
  asked.set_path(fs::absolute(options.file));
  const auto file = client.ask<rpc::BackupFile>({"POST", "restores", {{"dryRun", "true"}}, to_json(asked)});
  if (options.dry_run) {
    if (!print_structured(file, options.format)) fmt::print("{}", consequences(file));
    return 0;
  }
  remark(consequences(file));
  if (!options.approved) confirm();
  const CallerScope scope(caller_with_password(options));
  follow(client, client.ask<api::Operation>({"POST", "restores", {}, to_json(asked)}), "Restoring", options);
  return 0;
}

}  // namespace hostler::cli
