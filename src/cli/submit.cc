#include "cli/submit.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/identity.h"
#include "cli/output.h"
#include "cli/plan_text.h"
#include "cli/watch.h"
#include "director/plan.h"
#include "director/windows.h"

namespace hostler::cli {
namespace {

api::DeployReply post(const Client& client, const api::DeployRequest& request) {
  return client.ask<api::DeployReply>({.method = "POST", .path = "deployments", .body = to_json(request)});
}

bool needs_approval(const api::Plan& plan, api::DeployRequest::Intent intent) {
  if (intent == api::DeployRequest::DEPLOY) return plan.action() != api::Plan::KEEP;
  return plan.deletes_data() ||
         std::ranges::any_of(plan.jobs(), [](const auto& job) { return job.kind() != api::JobEffect::AWAITED; });
}

void await_ready(const Client& client, const api::Operation& operation, const Options& options) {
  const std::string& name = operation.cluster();
  const auto start = Clock::now();
  const Patience patience(options.timeout_seconds, name);
  const api::Operation done = watch_operation(client, operation, patience);
  for (const std::string& note : done.notes()) {
    if (!director::is_window_note(note)) remark("Warning: " + note);
  }
  const auto wait = std::ranges::find_if(done.notes(), director::is_window_note);
  if (wait == done.notes().end()) watch_nodes(client, name, patience);
  if (options.format != Format::kTable) {
    print_structured(client.get<api::Cluster>(cluster_path(name)), options.format);
  } else if (wait != done.notes().end()) {
    fmt::print("Cluster {} runs as it did: {}.\n", name, *wait);
  } else {
    fmt::print("Cluster {0} is ready ({1:.1f}s). Log in with: hostler ssh {0}\n", name, seconds_since(start));
  }
}

}  // namespace

void confirm() {
  const auto answer = ask("Go ahead? [y/N]");
  if (answer && (lower(*answer) == "y" || lower(*answer) == "yes")) return;
  throw Error(ErrorKind::kCancelled, "not approved; nothing was changed",
              answer ? "" : "There is no terminal to ask on. Pass --auto-approve.");
}

void follow(const Client& client, const api::Operation& operation, const char* doing, const Options& options) {
  if (!options.async) {
    await_ready(client.within(operation.project(), operation.location()), operation, options);
  } else if (!print_structured(operation, options.format)) {
    fmt::print("{0} {1}. See `hostler describe {1}`.\n", doing, operation.cluster());
  }
}

int submit(const Client& client, api::DeployRequest request, const Strings& notes, const Options& options) {
  const CallerScope scope(caller_with_password(options));
  *request.mutable_owner() = api::owner_identity(client.home());
  if (request.location().empty()) request.set_location(options.location);
  request.set_skip_scripts(options.skip_scripts);
  // An update's flags name the storage that goes, where a file only leaves it out.
  request.set_delete_data(options.delete_data || request.intent() == api::DeployRequest::UPDATE);
  request.set_no_drain(options.no_drain);
  request.set_ignore_windows(options.ignore_windows);
  request.set_replace_slurm(options.replace_slurm);

  request.set_dry_run(true);
  api::Plan plan = post(client, request).plan();
  const Strings all_notes = merge_notes(notes, {plan.notes().begin(), plan.notes().end()});
  plan.mutable_notes()->Assign(all_notes.begin(), all_notes.end());
  if (options.dry_run) {
    if (!print_structured(plan, options.format)) fmt::print("{}", plan_text(plan));
    return 0;
  }
  remark(plan_text(plan));
  if (plan.deletes_data() && !request.delete_data()) throw director::data_loss_error(plan);
  if (!options.approved && needs_approval(plan, request.intent())) confirm();

  request.set_dry_run(false);
  // Without a question, a deploy that ran meanwhile makes no answer stale.
  if (!options.approved && !request.has_base()) request.set_base(plan.base());
  follow(client, post(client, request).operation(), "Deploying", options);
  return 0;
}

}  // namespace hostler::cli
