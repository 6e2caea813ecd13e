#include "steward/node_logs.h"

#include <fmt/core.h>

#include "base/error.h"

namespace hostler::steward {

rpc::LogList read_node_logs(const rpc::LogsRequest& request, const StatusBoard::Posting& posting, AgentHub& hub,
                            Fleet& fleet) {
  const auto found = posting.records.find(request.node());
  const rpc::MachineRecord record = found == posting.records.end() ? rpc::MachineRecord() : found->second;
  rpc::LogList list;
  const auto add = [&](const std::string& unit, const std::string& text) {
    rpc::Log& log = *list.add_logs();
    log.set_node(request.node());
    log.set_unit(unit);
    log.set_text(printable(text));
  };

  if (record.identity().empty()) {
    if (record.failure_output().empty()) {
      throw Error(
          ErrorKind::kNotFound,
          request.node() +
              (posting.book && is_of_hosts(posting.book->cluster()) ? " has no agent yet" : " has no machine now") +
              ", and so no logs");
    }
    add("last-failure", record.failure_output());
  } else if (const auto reply = hub.read_logs(record.identity(), request.unit(), request.lines())) {
    Strings units;
    for (const rpc::Log& log : reply->logs()) {
      units.push_back(printable(log.unit()));
      if (request.unit().empty() || request.unit() == log.unit()) add(units.back(), log.text());
    }
    if (list.logs().empty()) {
      throw Error(ErrorKind::kNotFound, fmt::format("{} has no log {}", request.node(), quote(request.unit())),
                  fmt::format("It has: {}.", join(units, ", ")));
    }
  } else {
    add("agent", fleet.read_console(request.node()));
  }
  return list;
}

}  // namespace hostler::steward
