#include "slurm/job_rows.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/crypto.h"
#include "base/error.h"
#include "base/process.h"
#include "slurm/change.h"
#include "slurm/queue.h"
#include "spec/limits.h"

namespace hostler::slurm {
namespace {

enum Field {
  kId,
  kRawId,
  kState,
  kUser,
  kAccount,
  kPartition,
  kNodes,
  kNodeCount,
  kGiven,
  kAsked,
  kSubmit,
  kStart,
  kEnd,
  kLimit,
  kExit,
  kReason,
  kName,
  kFields
};

using Columns = std::array<const char*, kFields>;
// squeue shows what was asked for until something is given.
constexpr Columns kQueueColumns{"JobArrayID", "JobID",     "State",      "UserName",   "Account",    "Partition",
                                "NodeList",   "NumNodes",  "tres-alloc", "tres-alloc", "SubmitTime", "StartTime",
                                "EndTime",    "TimeLimit", "exit_code",  "Reason",     "Name"};
constexpr Columns kRecordColumns{"JobID",    "JobIDRaw",  "State",     "User",    "Account", "Partition",
                                 "NodeList", "NNodes",    "AllocTRES", "ReqTRES", "Submit",  "Start",
                                 "End",      "Timelimit", "ExitCode",  "Reason",  "JobName"};

// Its first character occurs once, so no text before it can make it seem to start early.
std::string new_field_end() { return "~" + random_hex(12); }

Strings time_and_id_settings() { return {"SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=4096"}; }

std::string one_line(std::string_view text) {
  constexpr size_t kLongest = 256;
  std::string line(text.substr(0, kLongest));
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t' || c == '\r'; }, ' ');
  return printable(line);
}

rpc::JobRow::Phase phase_of(const std::string& state) {
  if (state == "PENDING" || state == "SPECIAL_EXIT" || state.starts_with("REQUEUE") || state.ends_with("_HOLD"))
    return rpc::JobRow::WAITING;
  constexpr std::array kRunning{"RUNNING",  "CONFIGURING", "COMPLETING", "SUSPENDED",
                                "RESIZING", "SIGNALING",   "STAGE_OUT",  "STOPPED"};
  return std::ranges::count(kRunning, state) > 0 ? rpc::JobRow::RUNNING : rpc::JobRow::PAST;
}

int count_of(std::string_view text) {
  return static_cast<int>(std::clamp<int64_t>(parse_int(text).value_or(0), 0, INT32_MAX));
}

// "42_[8-11,20-30:5%2]" stands for 7.
int tasks_in(std::string_view id) {
  const size_t bracket = id.find('[');
  if (bracket == std::string_view::npos) return 1;
  int64_t tasks = 0;
  for (const std::string& range : split(id.substr(bracket + 1, id.find_first_of("%]") - bracket - 1), ',')) {
    const Strings parts = split(replace_all(range, ":", "-"), '-');
    const int first = count_of(parts[0]);
    const int last = parts.size() > 1 ? std::max(first, count_of(parts[1])) : first;
    tasks += ((last - first) / (parts.size() > 2 ? std::max(1, count_of(parts[2])) : 1)) + int64_t{1};
  }
  return static_cast<int>(std::min<int64_t>(tasks, INT32_MAX));
}

std::string shortened(std::string_view id) {
  constexpr size_t kLongest = 32;
  const size_t comma = id.size() > kLongest ? id.rfind(',', kLongest) : std::string_view::npos;
  return one_line(comma == std::string_view::npos ? id : std::string(id.substr(0, comma)) + ",...]");
}

rpc::JobRow row_of(std::span<const absl::string_view> fields) {
  const auto raw = [&](Field field) { return std::string_view(fields[field].data(), fields[field].size()); };
  const auto text = [&](Field field) { return one_line(trim(raw(field))); };
  const auto unless = [](const std::string& value, std::string_view none) { return value == none ? "" : value; };
  rpc::JobRow row;
  row.set_id(shortened(trim(raw(kId))));
  row.set_tasks(tasks_in(raw(kId)));
  row.set_raw_id(text(kRawId));
  row.set_name(one_line(raw(kName)));
  row.set_user(text(kUser));
  row.set_account(unless(text(kAccount), "(null)"));
  row.set_partition(text(kPartition));
  // "CANCELLED by 1000"
  row.set_state(text(kState).substr(0, text(kState).find(' ')));
  row.set_phase(phase_of(row.state()));
  row.set_reason(unless(text(kReason), "None"));
  row.set_node_count(count_of(raw(kNodeCount).substr(0, raw(kNodeCount).find('-'))));
  const Limits tres = tres_amounts(raw(raw(kGiven).empty() ? kAsked : kGiven));
  row.set_cpus(count_of(limit_value(tres, "cpu")));
  row.set_gpus(count_of(limit_value(tres, "gres/gpu")));
  row.set_time_limit_seconds(static_cast<int>(std::min<int64_t>(parse_time_limit(text(kLimit)), INT32_MAX)));
  if (const auto time = parse_int(raw(kSubmit))) row.mutable_submit_time()->set_seconds(*time);
  if (row.phase() == rpc::JobRow::WAITING) return row;

  row.set_nodes(unless(printable(trim(raw(kNodes))), "None assigned"));
  // A job that is cancelled while it waits is given a start all the same.
  if (const auto time = parse_int(raw(kStart)); time && !row.nodes().empty())
    row.mutable_start_time()->set_seconds(*time);
  if (row.phase() == rpc::JobRow::RUNNING) return row;

  if (const auto time = parse_int(raw(kEnd))) row.mutable_end_time()->set_seconds(*time);
  row.set_exit_code(parse_exit_code(text(kExit)));
  return row;
}

}  // namespace

JobRows parse_job_rows(std::string_view output, std::string_view field_end) {
  const std::vector<absl::string_view> fields =
      absl::StrSplit(absl::string_view(output.data(), output.size()), std::string(field_end));
  if (fields.size() % kFields != 1) throw Error(ErrorKind::kFailed, "Slurm's list of jobs is not as it was asked for");
  JobRows rows;
  for (size_t first = 0; first + kFields < fields.size(); first += kFields)
    rows.push_back(row_of(std::span(fields).subspan(first, kFields)));
  return rows;
}

JobRows read_queued_rows() {
  const std::string end = new_field_end();
  Strings env = time_and_id_settings();
  env.push_back(fmt::format("SQUEUE_FORMAT2={}:{}", join(kQueueColumns, ":" + end + ","), end));
  return parse_job_rows(run_checked({.argv = {"squeue", "--all", "-h", "--states=all"}, .env = env, .timeout = 30s}),
                        end);
}

JobRows read_ended_rows(int64_t since, int64_t until) {
  const std::string end = new_field_end();
  return parse_job_rows(
      run_checked(
          {.argv = {"sacct", "--allusers", "--allocations", "--noheader", "--parsable", "--noconvert",
                    "--delimiter=" + end, "--state=BF,CA,CD,DL,F,NF,OOM,PR,TO", fmt::format("--starttime=uts{}", since),
                    fmt::format("--endtime=uts{}", until), "--format=" + join(kRecordColumns, ",")},
           .env = time_and_id_settings(),
           .timeout = 30s}),
      end);
}

void require_job_id(const std::string& id) {
  static const RE2 shape(R"([1-9]\d{0,9}([_+]\d{1,10}|_\[[-0-9,:%.]{1,256}\])?)");
  if (!RE2::FullMatch(id, shape))
    throw Error(ErrorKind::kInvalid, quote(id) + " is not a job's id, such as 42 or 42_7");
}

bool names_row(const std::string& id, const rpc::JobRow& row) {
  if (const size_t bracket = id.find('['); bracket != std::string::npos)
    return row.phase() == rpc::JobRow::WAITING && row.id().starts_with(id.substr(0, bracket));
  if (row.id() == id || row.raw_id() == id || row.id().starts_with(id + "_") || row.id().starts_with(id + "+"))
    return true;
  // Whether one task is among those that wait is left to Slurm.
  return id.find('_') != std::string::npos && row.id().starts_with(id.substr(0, id.find('_')) + "_[");
}

void cancel_job(const std::string& id) {
  const size_t tasks = id.find("_[");
  change({.argv = tasks == std::string::npos ? Strings{"scancel", id}
                                             : Strings{"scancel", "--state=PENDING", id.substr(0, tasks)},
          .timeout = 30s});
}

}  // namespace hostler::slurm
