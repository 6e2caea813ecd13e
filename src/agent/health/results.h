#pragma once

#include <string>

#include "base/process.h"
#include "proto/health.pb.h"

// How the checks word what they find.
namespace hostler::agent {

// It has passed if the fault is empty.
rpc::HealthReport verdict(const std::string& check, const std::string& fault);
rpc::HealthReport not_run(const std::string& check, const std::string& why);

bool has_hung(const RunResult& result);
// The last line that it printed, or else how it ended.
std::string complaint(const RunResult& result);

}  // namespace hostler::agent
