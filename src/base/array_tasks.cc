#include "base/array_tasks.h"

#include "base/process.h"

namespace hostler {

std::string sole_job_name(const std::string& id, const std::string& array_id) {
  if (const size_t plus = array_id.find('+'); plus != std::string::npos) return array_id.substr(0, plus);
  return array_id.starts_with(id + "_") ? array_id : id;
}

std::string find_sole_job_name(const std::string& id, Strings environment) {
  const std::string jobs =
      run_checked({.argv = {"squeue", "--all", "-h", "--states=all", "--jobs=" + id, "-O", "JobID:|,JobArrayID:|"},
                   .env = std::move(environment)});
  for (const std::string& line : split(jobs, '\n')) {
    if (const Strings field = split(line, '|'); field.size() > 1 && field[0] == id) return sole_job_name(id, field[1]);
  }
  return id;
}

}  // namespace hostler
