#include "agent/preemption.h"

#include <fcntl.h>
#include <poll.h>

#include <thread>

#include "base/array_tasks.h"
#include "base/error.h"
#include "base/log.h"
#include "base/process.h"
#include "base/simulated_host.h"
#include "net/endpoint.h"
#include "net/http.h"

namespace hostler::agent {
namespace {

// The notice comes 30 seconds before the end.
constexpr Duration kCommandTime = 10s;

bool is_preempted(const std::string& metadata_host, bool wait) {
  Stream stream(connect_to(Endpoint::parse(metadata_host, 80), Reach::kAny, 5s));
  HttpRequest request{.method = "GET",
                      .path = "/computeMetadata/v1/instance/preempted",
                      .host = metadata_host,
                      .headers = {{"Metadata-Flavor", "Google"}}};
  // A change just before a wait begins does not end it, so each wait is short.
  if (wait) request.query = {{"wait_for_change", "true"}, {"timeout_sec", "3"}};
  const HttpResponse reply = send_http(stream, request, 10s);
  if (reply.status != 200) throw Error(ErrorKind::kTransient, fmt::format("HTTP status {}", reply.status));
  return trim(reply.body) == "TRUE";
}

void tell_slurm(Strings argv, const Strings& jobs) {
  if (jobs.empty()) return;
  argv.push_back(join(jobs, ","));
  const RunResult result = run({.argv = argv, .timeout = kCommandTime});
  if (!result.ok) log("{}: {}", argv.front(), trim(result.err));
}

}  // namespace

void await_preemption(const std::string& metadata_host) {
  for (bool wait = false, failing = false;; wait = !failing) {
    const auto began = Clock::now();
    try {
      if (is_preempted(metadata_host, wait)) return;
      failing = false;
    } catch (const Error& error) {
      if (!std::exchange(failing, true)) log("cannot watch for preemption: {}", error.what());
    }
    std::this_thread::sleep_until(began + 1s);
  }
}

void await_simulated_preemption(const fs::path& host_folder) {
  while (true) {
    // Opened first, so that a notice between the look and the wait ends the wait.
    const Fd bell = open_file(host_folder / simulated_host::kBell, O_RDONLY | O_NONBLOCK);
    if (fs::exists(host_folder / simulated_host::kPreempted)) return;
    pollfd watched{.fd = bell.get(), .events = POLLIN};
    poll(&watched, 1, -1);
  }
}

void evict_jobs(const std::string& node, const std::function<void(const Strings& requeued)>& announce) {
  Strings requeued;
  Strings batch;
  Strings others;
  try {
    const std::string jobs = run_checked({.argv = {"squeue", "--all", "-h", "--nodelist=" + node, "--states=R,CF,S",
                                                   "-O", "JobID:|,Requeue:|,BatchFlag:|,JobArrayID:|"},
                                          .timeout = kCommandTime});
    for (const std::string& line : split_nonempty(jobs, '\n')) {
      const Strings field = split(line, '|');
      if (field.size() < 4 || !parse_int(field[0])) continue;
      const bool may_requeue = field[1] == "1" && field[2] != "0";
      if (may_requeue) requeued.push_back(field[0]);
      (may_requeue ? batch : others).push_back(sole_job_name(field[0], field[3]));
    }
  } catch (const Error& error) {
    log("cannot list this node's jobs: {}", error.what());
  }
  announce(requeued);
  log("the machine is being preempted: requeueing {} and signalling {}", counted(std::ssize(batch), "job"),
      others.size());
  tell_slurm({"scontrol", "requeue"}, batch);
  tell_slurm({"scancel", "--full", "--signal=TERM"}, others);
}

}  // namespace hostler::agent
