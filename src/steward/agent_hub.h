#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "proto/agent.pb.h"

namespace hostler::steward {

enum class Contact {
  // Admitted a moment ago, as at the steward's start, and yet to call.
  kAwaited,
  kHeard,
  kSilent,
};

// Where the steward's loop and the agents meet. An agent is known by the name in its certificate.
class AgentHub {
 public:
  // Called, from any thread, whenever a report comes.
  explicit AgentHub(std::function<void()> on_report) : on_report_(std::move(on_report)) {}

  // For the loop. An identity is refused until it is admitted, and after it is revoked.
  void admit(const std::string& identity);
  void revoke(const std::string& identity);
  // The orders are built only when the agent comes for them.
  void assign(const std::string& identity, const std::string& version, std::function<rpc::Orders()> orders);
  std::shared_ptr<const rpc::AgentReport> report(const std::string& identity);
  // Makes the agents call so often that contact() can tell one that has gone. Nothing else tells that of a host.
  void watch_for_silence();
  Contact contact(const std::string& identity);
  // Whether its orders have lain for seconds. An agent that is there takes them at once.
  bool leaves_orders(const std::string& identity);
  // Absent if the agent does not answer.
  std::optional<rpc::LogReply> read_logs(const std::string& identity, const std::string& unit, int lines);

  // For the agents. These throw kDenied to one that is not admitted.
  rpc::AwaitOrdersReply await_orders(const std::string& identity, const std::string& known_version);
  void take_report(const std::string& identity, const rpc::AgentReport& report);
  void take_log(const std::string& identity, const rpc::LogReply& reply);

 private:
  struct Session {
    std::condition_variable changed;
    bool revoked = false;
    std::string version;
    std::function<rpc::Orders()> orders;
    std::shared_ptr<const rpc::AgentReport> report;
    // Only the newest call is the living agent's.
    int64_t calls = 0;
    // Or its admission, before the first.
    Clock::time_point last_call = Clock::now();
    // Absent once it has said that it has them.
    std::optional<Clock::time_point> orders_since;
    std::vector<rpc::LogRequest> log_requests;
    std::map<int64_t, std::optional<rpc::LogReply>> log_replies;
  };

  std::shared_ptr<Session> session_of(const std::string& identity) const;

  std::function<void()> on_report_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Session>> sessions_;
  Duration longest_call_ = 5min;
  int64_t last_log_id_ = 0;
};

}  // namespace hostler::steward
