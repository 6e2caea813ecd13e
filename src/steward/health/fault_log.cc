#include "steward/health/fault_log.h"

#include <fmt/core.h>

#include <set>

#include "base/health_checks.h"
#include "base/json.h"
#include "base/time.h"

namespace hostler::steward {
namespace {

constexpr int kFaultsKept = 20'000;
// Two rounds of checks, and a little.
constexpr int kAtOnceSeconds = 150;

// A person's report does not lapse.
bool counts(const rpc::Fault& fault, int64_t now) {
  return fault.blames_host() &&
         (fault.kind() == checks::kReported || fault.time().seconds() > now - (kDaysThatCount * 86400));
}

bool is_reported(const rpc::Fault& fault) { return fault.blames_host() && fault.kind() == checks::kReported; }

std::vector<rpc::Fault> parse_rows(const std::vector<Strings>& rows) {
  std::vector<rpc::Fault> faults;
  for (const Strings& row : rows) faults.push_back(from_json<rpc::Fault>(row[0]));
  return faults;
}

}  // namespace

FaultLog::FaultLog(State& state) : database_(state.database()) { read_blame(); }

void FaultLog::read_blame() {
  blame_.clear();
  for (rpc::Fault& fault : parse_rows(database_.query("SELECT fault FROM faults WHERE fault ->> 'blamesHost'"))) {
    blame_[fault.host()].push_back(std::move(fault));
  }
}

void FaultLog::gather(rpc::Fault fault, const std::string& node_set, int peers) {
  if (fault.host().empty()) fault.clear_blames_host();
  recent_.push_back({std::move(fault), node_set, peers});
}

void FaultLog::excuse_shared_faults() {
  std::map<std::pair<std::string, std::string>, std::set<std::string>> nodes;
  for (const Recent& one : recent_) nodes[{one.node_set, one.fault.kind()}].insert(one.fault.node());
  for (Recent& one : recent_) {
    const auto sharing = std::ssize(nodes[{one.node_set, one.fault.kind()}]);
    if (!one.fault.blames_host() || is_reported(one.fault) || sharing < 2 || 2 * sharing <= one.peers) continue;
    one.fault.clear_blames_host();
    database_.query("UPDATE faults SET fault = json_remove(fault, '$.blamesHost') WHERE id = ?", one.id);
  }
}

void FaultLog::commit() {
  if (recent_.empty() || recent_.back().id != 0) return;
  const int64_t now = recent_.back().fault.time().seconds();
  std::erase_if(recent_, [now](const Recent& one) { return one.fault.time().seconds() < now - kAtOnceSeconds; });
  database_.transaction([this] {
    excuse_shared_faults();
    for (Recent& one : recent_) {
      if (one.id != 0) continue;
      one.id = std::stoll(database_.query("INSERT INTO faults VALUES (NULL, ?, ?) RETURNING id",
                                          one.fault.time().seconds(), to_json(one.fault))[0][0]);
    }
    database_.query("DELETE FROM faults WHERE id <= (SELECT max(id) FROM faults) - ?", kFaultsKept);
  });
  read_blame();
}

void FaultLog::forgive(const std::string& host) {
  if (blame_.erase(host) == 0) return;
  database_.query("UPDATE faults SET fault = json_remove(fault, '$.blamesHost') WHERE fault ->> 'host' = ?", host);
}

int FaultLog::faults_of(const std::string& host, int64_t now) const {
  const auto found = blame_.find(host);
  if (found == blame_.end()) return 0;
  return static_cast<int>(std::ranges::count_if(found->second, [now](const auto& one) { return counts(one, now); }));
}

std::string FaultLog::objection(const std::string& host, int64_t now) const {
  const int faults = faults_of(host, now);
  if (faults == 0) return {};
  if (std::ranges::any_of(blame_.at(host), is_reported)) return fmt::format("its host {} was reported as faulty", host);
  if (faults < kFaultsUntilKeptOut) return {};
  return fmt::format("its host {} has failed {} times in {} days", host, faults, kDaysThatCount);
}

Strings FaultLog::hosts_to_avoid(int64_t now) const {
  Strings hosts;
  for (const auto& [host, faults] : blame_) {
    const bool failed_check = std::ranges::any_of(
        faults, [now](const rpc::Fault& fault) { return counts(fault, now) && fault.kind() != checks::kLost; });
    if (failed_check || !objection(host, now).empty()) hosts.push_back(host);
  }
  return hosts;
}

std::vector<rpc::Fault> read_faults(State& state) {
  return parse_rows(state.database().query("SELECT fault FROM faults ORDER BY id DESC"));
}

std::vector<rpc::Fault> faults_of_node(State& state, const std::string& node) {
  return parse_rows(
      state.database().query("SELECT fault FROM faults WHERE fault ->> 'node' = ? ORDER BY id DESC", node));
}

std::vector<rpc::Fault> faults_of_job(State& state, const std::string& job) {
  return parse_rows(
      state.database().query("SELECT fault FROM faults WHERE EXISTS (SELECT 1 FROM json_each(fault, '$.jobs') WHERE "
                             "value = ?) ORDER BY id DESC",
                             job));
}

std::vector<rpc::PhysicalHost> judge_hosts(const std::vector<rpc::Fault>& faults, int64_t now) {
  std::map<std::string, rpc::PhysicalHost> by_name;
  for (const rpc::Fault& fault : faults) {
    if (!counts(fault, now)) continue;
    rpc::PhysicalHost& host = by_name[fault.host()];
    host.set_name(fault.host());
    host.set_faults(host.faults() + 1);
    host.set_kept_out(host.kept_out() || is_reported(fault) || host.faults() >= kFaultsUntilKeptOut);
  }
  std::vector<rpc::PhysicalHost> hosts;
  for (auto& [name, host] : by_name) hosts.push_back(std::move(host));
  std::ranges::stable_sort(hosts, std::greater(),
                           [](const auto& one) { return std::pair(one.kept_out(), one.faults()); });
  return hosts;
}

}  // namespace hostler::steward
