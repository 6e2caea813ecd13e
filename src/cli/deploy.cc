#include <fmt/core.h>

#include "cli/identity.h"
#include "cli/output.h"
#include "cli/plan_text.h"
#include "cli/watch.h"
#include "director/plan.h"

namespace hostler::cli {
namespace {

api::DeployReply submit(const Client& client, const api::DeployRequest& request, const Strings& file_notes) {
  auto reply = client.ask<api::DeployReply>({.method = "POST", .path = "deployments", .body = to_json(request)});
  for (const std::string& note : file_notes) reply.mutable_plan()->add_notes(note);
  return reply;
}

void confirm(const api::Plan& plan) {
  if (plan.action() == api::Plan::KEEP) return;
  const auto answer = ask("Go ahead? [y/N]");
  if (answer && (lower(*answer) == "y" || lower(*answer) == "yes")) return;
  throw Error(ErrorKind::kCancelled, "not approved; nothing was changed",
              answer ? "" : "There is no terminal to ask on. Pass --auto-approve.");
}

}  // namespace

int deploy(const Options& options) {
  const ClusterFile file = read_cluster_file(options.file, options.overrides);
  const Client client;
  api::DeployRequest request;
  *request.mutable_cluster() = file.spec;
  *request.mutable_owner() = owner_identity(client.home());
  request.set_skip_scripts(options.skip_scripts);
  request.set_delete_data(options.delete_data);
  request.set_no_drain(options.no_drain);

  request.set_dry_run(true);
  const api::Plan plan = submit(client, request, file.notes).plan();
  if (options.dry_run) {
    if (!print_structured(plan, options.format)) fmt::print("{}", plan_text(plan));
    return 0;
  }
  remark(plan_text(plan));
  if (plan.deletes_data() && !options.delete_data) throw director::data_loss_error(plan);
  if (!options.approved) confirm(plan);

  const auto start = Clock::now();
  const std::string& name = plan.cluster();
  request.set_dry_run(false);
  // Without a question, a deploy that ran meanwhile makes no answer stale.
  if (!options.approved) request.set_base(plan.base());
  const api::Operation operation = submit(client, request, {}).operation();
  if (options.async) {
    if (!print_structured(operation, options.format)) fmt::print("Deploying {0}. See `hostler describe {0}`.\n", name);
    return 0;
  }
  const Patience patience(options.timeout_seconds, name);
  watch_operation(client, operation, patience);
  watch_nodes(client, name, patience);
  if (options.format != Format::kTable) {
    print_structured(client.get<api::Cluster>(cluster_path(name)), options.format);
  } else {
    fmt::print("Cluster {0} is ready ({1:.1f}s). Log in with: hostler ssh {0}\n", name, seconds_since(start));
  }
  return 0;
}

}  // namespace hostler::cli
