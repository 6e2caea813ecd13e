#include "burn_in/allocation.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/crypto.h"
#include "base/error.h"
#include "spec/hostlist.h"

namespace hostler::burn_in {
namespace {

// A step's lines are few and short enough to be written at once, so those of two steps do not mix.
constexpr const char* kFunctions = R"sh(
work=$HOME/.$name
unset "${!SLURM_JOB@}" "${!SALLOC_@}" "${!SQUEUE_@}" "${!SCANCEL_@}"
own_jobs() { squeue --all --noheader --name="$name" --format="$1"; }
release() {
  scancel --name="$name" || return
  for _ in $(seq 50); do [ -z "$(own_jobs %i)" ] && break; sleep 0.2; done
}
clean_up() { release; rm -rf "$work"; }
step() {
  local index=$1 seconds=$2 results='Avg bus bandwidth|Out of bounds values|^hostler-' status
  local log=$work/step-$index
  shift 2
  timeout --foreground --kill-after=10 "$seconds" srun --quiet --overlap --kill-on-bad-exit --mem=0 "$@" >"$log" 2>&1
  status=$?
  {
    grep -aE "$results" "$log" | head -n 6
    grep -avE "$results|NCCL INFO|support for cpu binding|^#|^[-[:space:]]*$|^[ 0-9]+ float " "$log" | head -n 8
  } | cut -b -250 | sed -e "s/^/line $index /" >"$log.told"
  echo "ended $index $status" >>"$log.told"
  cat "$log.told"
}
)sh";

// Of `timeout`: the step ended when it was told to, or had to be killed.
constexpr int kTimedOut = 124;
constexpr int kKilled = 137;

std::string steps_script(const std::string& job, const std::vector<JobStep>& steps, size_t at_once) {
  std::string script;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (i >= at_once) script += "wait -n\n";
    script += fmt::format("step {} {} --jobid={} --nodes={} --nodelist={} {} &\n", i, steps[i].limit_seconds, job,
                          steps[i].nodes.size(), shell_quote(compress_hostlist(steps[i].nodes)), steps[i].words);
  }
  return script + "wait\n";
}

}  // namespace

std::string slurm_prelude() { return "name=hostler-check-" + random_hex(4) + kFunctions; }

slurm::NodeStates read_node_states(LoginShell& shell) {
  return slurm::parse_nodes(shell.output("scontrol --all --future show nodes", "ask Slurm for its nodes"));
}

Allocation::Allocation(LoginShell& shell, const AllocationRequest& request) : shell_(shell) {
  shell_.output(R"(mkdir -p "$work" && echo >"$work/writable")", "write to the owner's home");
  // --time-min lets a partition's or a QOS's lower limit apply. --no-kill keeps the job when a node fails.
  const std::string salloc = fmt::format(
      "salloc --quiet --no-shell --no-kill --exclusive --priority=TOP --job-name=\"$name\" --partition={} --nodes={} "
      "--nodelist={} --time={} --time-min=1 --immediate={}{}",
      shell_quote(request.partition), request.nodes.size(), shell_quote(compress_hostlist(request.nodes)),
      (request.limit_seconds / 60) + 1, request.patience_seconds,
      request.gpus_per_node > 0 ? fmt::format(" --gres=gpu:{}", request.gpus_per_node) : "");
  const std::string said = shell_.output(salloc + " && own_jobs '%i %T' | sed -n 's/ \\(RUNNING\\|CONFIGURING\\)$//p'",
                                         "get the nodes of partition " + request.partition + " from Slurm");
  job_ = last_lines(trim(said), 1);
  if (!parse_int(job_)) throw Error(ErrorKind::kFailed, "the check's job ended as it began");
}

std::vector<StepResult> Allocation::run(const std::vector<JobStep>& steps, size_t at_once,
                                        const std::function<void(size_t)>& progress) {
  std::vector<StepResult> results(steps.size());
  size_t ended = 0;
  std::string stray;
  shell_.run(steps_script(job_, steps, at_once), [&](const std::string& line) {
    const Strings words = split(line, ' ');
    const int64_t index = words.size() < 3 ? -1 : parse_int(words[1]).value_or(-1);
    if (index < 0 || index >= std::ssize(steps)) {
      stray = line;
    } else if (words[0] == "line") {
      results[index].lines.push_back(line.substr(words[0].size() + words[1].size() + 2));
    } else if (words[0] == "ended") {
      StepResult& result = results[index];
      result.status = static_cast<int>(parse_int(words[2]).value_or(1));
      const bool unprompted = result.status == kKilled && result.lines.empty();
      if (result.status == kTimedOut || unprompted) result.exceeded_seconds = steps[index].limit_seconds;
      progress(++ended);
    }
  });
  if (ended != steps.size()) throw Error(ErrorKind::kFailed, "the login node could not run the tests: " + stray);
  if (std::ranges::all_of(results, [](const StepResult& result) { return result.status == 0; })) return results;
  if (shell_.output("own_jobs '%i %T'", "ask Slurm for the check's job").find(job_ + " RUNNING") == std::string::npos) {
    throw Error(ErrorKind::kFailed, fmt::format("the check's job {} was ended before its tests were", job_),
                fmt::format("`sacct -j {}` says why.", job_));
  }
  return results;
}

void Allocation::release() { shell_.output("release", "end the check's job"); }

}  // namespace hostler::burn_in
