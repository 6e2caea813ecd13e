#pragma once

#include <string>

#include "base/files.h"
#include "proto/agent.pb.h"

namespace hostler::agent {

fs::path log_file(const std::string& unit);
rpc::LogReply read_logs(const rpc::LogRequest& request);
// Moves what a log of over 32 MB holds to NAME.1, so that logs cannot fill the disk.
void rotate_logs();

}  // namespace hostler::agent
