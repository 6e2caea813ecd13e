#include "agent/health/results.h"

namespace hostler::agent {
namespace {

rpc::HealthReport report_of(const std::string& check, rpc::CheckResult::Outcome outcome, const std::string& message) {
  constexpr size_t kLongest = 200;
  rpc::HealthReport report;
  rpc::CheckResult& result = *report.add_results();
  result.set_name(check);
  result.set_outcome(outcome);
  result.set_message(printable(replace_all(message.substr(0, kLongest), "\n", " ")));
  return report;
}

}  // namespace

rpc::HealthReport verdict(const std::string& check, const std::string& fault) {
  return report_of(check, fault.empty() ? rpc::CheckResult::PASSED : rpc::CheckResult::FAILED, fault);
}

rpc::HealthReport not_run(const std::string& check, const std::string& why) {
  return report_of(check, rpc::CheckResult::NOT_RUN, why);
}

bool has_hung(const RunResult& result) { return result.exit_description.starts_with("did not end"); }

std::string complaint(const RunResult& result) {
  const std::string_view said = trim(trim(result.err).empty() ? result.out : result.err);
  return said.empty() || has_hung(result) ? "it " + result.exit_description : std::string(trim(last_lines(said, 1)));
}

}  // namespace hostler::agent
