#include "agent/logs.h"

#include <map>

#include "base/machine_layout.h"

namespace hostler::agent {

fs::path log_file(const std::string& unit) { return fs::path(layout::kLogs) / (unit + ".log"); }

rpc::LogReply read_logs(const rpc::LogRequest& request) {
  // The agent prints to the machine's console.
  std::map<std::string, fs::path> files{{"agent", "/proc/self/fd/2"}};
  for (const auto& entry : fs::directory_iterator(layout::kLogs)) {
    if (entry.path().extension() == ".log") files[entry.path().stem()] = entry.path();
  }
  rpc::LogReply reply;
  reply.set_id(request.id());
  for (const auto& [unit, file] : files) {
    rpc::Log& log = *reply.add_logs();
    log.set_unit(unit);
    // The others are listed by name, for a message about a unit that is not there.
    if (request.unit().empty() || request.unit() == unit) log.set_text(tail_file(file, request.lines()));
  }
  return reply;
}

void rotate_logs() {
  constexpr uintmax_t kLargest = 32UL << 20;
  for (const auto& entry : fs::directory_iterator(layout::kLogs)) {
    const fs::path& path = entry.path();
    if (!entry.is_regular_file() || entry.file_size() <= kLargest || path.extension() == ".1") continue;
    // In place: the daemons keep the file open, and append.
    fs::copy_file(path, path.string() + ".1", fs::copy_options::overwrite_existing);
    fs::resize_file(path, 0);
  }
}

}  // namespace hostler::agent
