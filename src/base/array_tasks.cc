#include "base/array_tasks.h"

#include "base/process.h"

namespace hostler {

std::string sole_job_name(const std::string& id, const std::string& array_id) {
  if (const size_t plus = array_id.find('+'); plus != std::string::npos) return array_id.substr(0, plus);
  return array_id.starts_with(id + "_") ? array_id : id;
}

std::string value_for_job(const std::string& id, const std::string& lines) {
  for (const std::string& line : split(lines, '\n')) {
    if (const Strings field = split(line, '|'); field.size() > 1 && field[0] == id) return field[1];
  }
  return {};
}

std::string find_sole_job_name(const std::string& id, Strings environment) {
  const std::string jobs =
      run_checked({.argv = {"squeue", "--all", "-h", "--states=all", "--jobs=" + id, "-O", "JobID:|,JobArrayID:|"},
                   .env = std::move(environment)});
  return sole_job_name(id, value_for_job(id, jobs));
}

}  // namespace hostler
