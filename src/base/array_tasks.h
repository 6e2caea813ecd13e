#pragma once

#include <string>

#include "base/text.h"

// An array's last task has the array's own id, which to scontrol and scancel means all of its tasks. A heterogeneous
// job has an id for each part, but is requeued only by that of its first.
namespace hostler {

// What means this job, whole and alone, such as "12_3", from squeue's JobID and JobArrayID.
std::string sole_job_name(const std::string& id, const std::string& array_id);
// The second column of this job's line in squeue's "ID|VALUE|" lines, which may list other tasks and parts. Or empty.
std::string value_for_job(const std::string& id, const std::string& lines);
// Asks squeue for the name, and throws if it does not answer.
std::string find_sole_job_name(const std::string& id, Strings environment);

}  // namespace hostler
