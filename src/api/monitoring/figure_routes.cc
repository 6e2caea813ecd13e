#include <absl/strings/ascii.h>

#include "api/call.h"
#include "api/monitoring/exposition.h"
#include "director/accounts.h"
#include "director/steward_call.h"
#include "proto/figures.grpc.pb.h"
#include "slurm/job_rows.h"

namespace hostler::api {
namespace {

using Stub = rpc::Figures::Stub;

constexpr int kDay = 24 * 3600;

HttpResponse list_jobs(Call& call) {
  rpc::JobsRequest request;
  for (const std::string& word : split_nonempty(call.text("phase"), ',')) {
    rpc::JobRow::Phase phase = rpc::JobRow::PHASE_UNSPECIFIED;
    rpc::JobRow::Phase_Parse(absl::AsciiStrToUpper(std::string(trim(word))), &phase);
    if (phase == rpc::JobRow::PHASE_UNSPECIFIED)
      throw Error(ErrorKind::kInvalid, "a phase is waiting, running or past, not " + quote(word));
    request.add_phases(phase);
  }
  request.set_user(printable(call.text("user")));
  request.set_account(printable(call.text("account")));
  request.set_hours(call.number("hours", 24, 1, 90 * 24));
  request.set_limit(call.number("limit", 10'000, 1, 50'000));
  request.set_known_version(printable(call.text("known")));
  const auto steward = call.backend.inspector.steward_for(*call.cluster(), director::features::kJobs);
  return ok(steward.ask(&Stub::ListJobRows, request, 3min));
}

HttpResponse cancel_job(Call& call) {
  const director::RecordPtr record = call.cluster();
  call.require_may_use(*record);
  rpc::CancelRequest request;
  request.set_job(call.part("job"));
  request.set_caller(call.caller.name());
  slurm::require_job_id(request.job());
  call.audit.set_detail("job " + request.job());
  return ok(call.backend.inspector.steward_for(*record, director::features::kCancelling)
                .ask(&Stub::CancelJob, request, 2min));
}

HttpResponse list_accounts(Call& call) {
  rpc::UsageRequest request;
  request.mutable_since()->set_seconds(unix_seconds() - (30L * kDay));
  if (!call.text("since").empty()) *request.mutable_since() = call.time("since");
  const director::RecordPtr record = call.cluster();
  return ok(director::list_accounts(record->cluster.resolved(), call.backend.inspector.usage(*record, request)));
}

HttpResponse list_samples(Call& call) {
  rpc::SamplesRequest request;
  request.set_seconds(call.number("seconds", 3600, 10, 400 * kDay));
  request.set_points(call.number("points", 120, 1, 1000));
  return ok(call.backend.inspector.steward_for(*call.cluster(), director::features::kSamples)
                .ask(&Stub::ListSamples, request, 30s));
}

HttpResponse scrape(Call& call) {
  std::vector<director::RecordPtr> records = call.backend.store.find(call.ref());
  // Nobody is to be alerted that these are down.
  std::erase_if(records, [](const director::RecordPtr& record) { return record->stopped(); });
  return {.body = call.backend.scraper.scrape(records), .content_type = kExpositionType};
}

}  // namespace

void add_figure_routes(std::vector<Route>& routes) {
  const auto add = [&](const char* method, const std::string& path, Role role, const char* action, Strings parameters,
                       Handler handle) {
    parameters.insert(parameters.end(), {"project", "location"});
    routes.push_back({method, kOwnClusterPrefix + path, role, action, std::move(parameters), handle});
  };
  add("GET", "jobs", VIEWER, "jobs.list", {"phase", "user", "account", "hours", "limit", "known"}, list_jobs);
  add("DELETE", "jobs/{job}", EDITOR, "jobs.cancel", {}, cancel_job);
  add("GET", "accounts", VIEWER, "accounts.list", {"since"}, list_accounts);
  add("GET", "samples", VIEWER, "samples.list", {"seconds", "points"}, list_samples);
  routes.push_back({"GET", "/metrics", VIEWER, "metrics.get", {"project", "location"}, scrape});
}

}  // namespace hostler::api
