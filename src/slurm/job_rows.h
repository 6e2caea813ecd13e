#pragma once

#include <string_view>
#include <vector>

#include "proto/figures.pb.h"

// Lists jobs for people. A name may hold any byte, so each read ends its fields with a random text of its own.
namespace hostler::slurm {

using JobRows = std::vector<rpc::JobRow>;

// The output of either reader's command.
JobRows parse_job_rows(std::string_view output, std::string_view field_end);

// With the jobs that ended in the last minutes.
JobRows read_queued_rows();
// Those that ended between the two times, from the accounting records.
JobRows read_ended_rows(int64_t since, int64_t until);

// A job, a whole array, one task or part, or, as "42_[...]", the tasks that wait. Throws kInvalid for any other text.
void require_job_id(const std::string& id);
// Whether cancelling the id would reach the row.
bool names_row(const std::string& id, const rpc::JobRow& row);
void cancel_job(const std::string& id);

}  // namespace hostler::slurm
