#include "agent/health/job_check.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>

#include "agent/health/examiner.h"
#include "agent/health/health_folder.h"
#include "agent/logs.h"
#include "base/array_tasks.h"
#include "base/health_checks.h"
#include "base/log.h"
#include "base/process.h"
#include "base/user.h"

namespace hostler::agent {
namespace {

constexpr std::string_view kWaiver = "healthchecks_prolog=off";

bool has_waiver(std::string_view text) { return text.find(kWaiver) != std::string_view::npos; }

Strings slurm_environment() {
  const auto file = environment("SLURM_CONF");
  return file ? Strings{"SLURM_CONF=" + *file} : Strings();
}

RunResult ask_slurm(Strings argv) { return run({.argv = std::move(argv), .env = slurm_environment(), .timeout = 30s}); }

// A prolog does not get the job's environment, so --export is looked for where the user wrote it. The search ends once
// it is `needless`.
bool exports_waiver(const std::string& job, const std::function<bool()>& needless) {
  const Strings script = split(ask_slurm({"scontrol", "write", "batch_script", job, "-"}).out, '\n');
  if (std::ranges::any_of(script, [](const auto& line) { return line.starts_with("#SBATCH") && has_waiver(line); }))
    return true;
  std::string command_line;
  // Slurm 22.05 records new jobs every five seconds.
  poll_until(7s, [&] {
    if (needless()) return true;
    const RunResult record = ask_slurm({"sacct", "--allusers", "-XnP", "--jobs=" + job, "-o", "SubmitLine"});
    command_line = trim(record.out);
    if (!record.ok || !command_line.empty()) return true;
    std::this_thread::sleep_for(200ms);
    return false;
  });
  return has_waiver(command_line);
}

std::shared_future<rpc::HealthReport> start_checks(const rpc::HealthOrders& orders, const ProbeSite& site,
                                                   const std::string& job) {
  std::packaged_task<rpc::HealthReport()> task([orders, site, job] {
    const Duration limit = orders.settings().timeout_seconds() * 1s;
    Examiner examiner;
    rpc::HealthReport report;
    if (has_delicate_hardware(orders, site)) report = examiner.run(quick_probes(orders, site, false), limit);
    if (checks::first_failure(report) == nullptr)
      report.MergeFrom(examiner.run(slow_probes(orders, site, model::HealthScript::BEFORE_JOB, job), limit));
    return report;
  });
  std::shared_future<rpc::HealthReport> outcome = task.get_future();
  std::thread(std::move(task)).detach();
  return outcome;
}

void tell_agent(const HealthFolder& folder, const std::string& job, const rpc::HealthReport& report) {
  try {
    write_file(folder.stopped_jobs() / job, report.SerializeAsString());
    write_all(open_file(folder.bell(), O_RDWR | O_NONBLOCK).get(), "!");
  } catch (const std::exception& error) {
    log("cannot tell the agent: {}", error.what());
  }
}

// slurmd tells the controller that a prolog has ended before it tells that it has failed, and in between the job's
// script would start on another node. So the job is taken off its nodes here, while it still waits.
bool turn_away(const std::string& job, const std::string& node, const std::string& cause) {
  // Requeueing signals the job's processes, and with them perhaps this one.
  static_cast<void>(std::signal(SIGTERM, SIG_IGN));
  const std::string reason = "Reason=\"hostler: " + replace_all(cause, "\"", "'") + "\"";
  const RunResult drained = ask_slurm({"scontrol", "update", "NodeName=" + node, "State=DRAIN", reason});
  if (!drained.ok) log("cannot drain the node: {}", trim(drained.err));
  const std::string alone = find_sole_job_name(job, slurm_environment());
  const auto field = [&](const std::string& name) {
    const std::string parts =
        ask_slurm({"squeue", "--all", "-h", "--states=all", "--jobs=" + alone, "-O", "JobID:|," + name + ":|"}).out;
    return value_for_job(job, parts);
  };
  if (field("BatchFlag") == "0" || field("Requeue") == "0") {
    ask_slurm({"scontrol", "notify", job, fmt::format("hostler: on {}, {}", node, cause)});
    ask_slurm({"scancel", alone});
  } else {
    // This fails if another of its nodes has done it.
    ask_slurm({"scontrol", "requeue", alone});
  }
  return field("State") == "COMPLETING";
}

}  // namespace

bool check_before_job() {
  const HealthFolder folder;
  rpc::HealthOrders orders;
  orders.ParseFromString(read_file_if_present(folder.orders()).value_or(""));
  const std::string job = environment("SLURM_JOB_ID").value_or("");
  if (!orders.before_jobs() || !parse_int(job)) return true;
  if (has_waiver(environment("SLURM_JOB_EXTRA").value_or("") + environment("SLURM_JOB_COMMENT").value_or("")))
    return true;

  // Asking Slurm for a waiver costs more than most checks do.
  const auto outcome = start_checks(orders, {folder.path}, job);
  const auto passes_within = [&](Duration wait) {
    return outcome.wait_for(wait) == std::future_status::ready && checks::first_failure(outcome.get()) == nullptr;
  };
  if (passes_within(1s) || exports_waiver(job, [&] { return passes_within(0ms); })) return true;
  const rpc::CheckResult* failure = checks::first_failure(outcome.get());
  if (failure == nullptr) return true;

  const Fd log_out(open(log_file("prolog").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0640));
  dup2(log_out.get(), STDERR_FILENO);
  log("job {}: {}", job, checks::describe(*failure));
  tell_agent(folder, job, outcome.get());
  return turn_away(job, orders.node(), checks::describe(*failure));
}

}  // namespace hostler::agent
