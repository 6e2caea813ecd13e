#include "slurm/jobs.h"

#include "base/error.h"
#include "base/process.h"
#include "slurm/queue.h"
#include "spec/hostlist.h"

namespace hostler::slurm {
namespace {

// The fields of the first line, if it has enough.
std::optional<JobDetail> parse_detail(std::string_view output) {
  constexpr size_t kFields = 14;
  const Strings field = split(printable(output.substr(0, output.find('\n'))), '|');
  if (field.size() < kFields) return std::nullopt;
  return JobDetail{.id = field[0],
                   .state = field[1].substr(0, field[1].find(' ')),
                   .user = field[2],
                   .account = field[3],
                   .qos = field[4],
                   .partition = field[5],
                   .nodes = field[6],
                   .tres = field[7],
                   .time_limit = field[8],
                   .start_time = parse_int(field[9]).value_or(0),
                   .dependency = field[10],
                   .exit_code = parse_exit_code(field[11]),
                   .own_id = field[12],
                   .reason = std::string(trim(field[13]))};
}

}  // namespace

rpc::JobList parse_jobs(std::string_view output) {
  rpc::JobList list;
  for (const std::string& line : split(printable(output), '\n')) {
    const Strings field = split(line, '|');
    if (field.size() != 7) continue;
    rpc::Job& job = *list.add_jobs();
    job.set_id(field[0]);
    job.set_user(field[1]);
    job.set_node_count(static_cast<int>(parse_int(field[6]).value_or(1)));
    job.set_running(field[2] != "PENDING");
    for (const std::string& partition : split_nonempty(field[3], ',')) job.add_partitions(partition);
    try {
      for (const std::string& node : expand_hostlist(field[job.running() ? 4 : 5])) job.add_nodes(node);
    } catch (const Error&) {
      // A waiting job's list is its user's text, in any notation that Slurm knows.
      job.clear_nodes();
    }
  }
  return list;
}

rpc::JobList read_jobs() {
  return parse_jobs(run_checked({.argv = {"squeue", "--all", "-h", "-o", "%i|%u|%T|%P|%N|%n|%D"}}));
}

std::optional<JobDetail> read_job(const std::string& id) {
  if (id.size() > 24 || id.find_first_not_of("0123456789_+") != std::string::npos) {
    throw Error(ErrorKind::kInvalid, quote(id) + " is not a job's id, such as 42 or 42_7");
  }
  constexpr const char* kColumns =
      "JobArrayID:|,State:|,UserName:|,Account:|,QOS:|,Partition:|,NodeList:|,tres-alloc:|,"
      "TimeLimit:|,StartTime:|,Dependency:|,exit_code:|,JobID:|,Reason:|";
  const Strings env{"SLURM_TIME_FORMAT=%s"};
  // Of an array, a task that is left says more than one that has ended. The records lag by up to five seconds.
  for (const Strings& states : {Strings{}, Strings{"--states=all"}}) {
    Strings argv{"squeue", "--all", "-h", "--jobs=" + id, "-O", kColumns};
    argv.insert(argv.end(), states.begin(), states.end());
    const RunResult queue = run({.argv = argv, .env = env});
    if (auto job = parse_detail(queue.out)) return job;
    if (!queue.ok && queue.err.find("Invalid job id") == std::string::npos) {
      throw Error(ErrorKind::kFailed, "Slurm does not answer: " + printable(last_lines(queue.err, 1)));
    }
  }
  // sacct has no dependency; Cluster holds its place.
  constexpr const char* kRecordColumns =
      "JobID,State,User,Account,QOS,Partition,NodeList,AllocTRES,Timelimit,Start,Cluster,ExitCode,JobIDRaw,Reason";
  return parse_detail(
      run_checked({.argv = {"sacct", "--allusers", "-XnP", "--jobs=" + id, "-o", kRecordColumns}, .env = env}));
}

}  // namespace hostler::slurm
