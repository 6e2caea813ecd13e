#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "proto/agent.pb.h"

namespace hostler::agent {

// The agent's side of the talk with the steward. It never gives up, and the agent works on without it.
class StewardLink {
 public:
  // Gets new orders, or nothing when a steward has started, which may come of an upgrade.
  using OnNews = std::function<void(std::optional<rpc::Orders>)>;

  explicit StewardLink(OnNews on_news);
  ~StewardLink();

  // Waits for the machine's credentials, then receives orders and answers requests for logs.
  [[noreturn]] void listen();
  // Sends the report if it is new. False if the steward has yet to get it.
  bool report(const rpc::AgentReport& report);

 private:
  struct Connection;

  // Returns whether it leads to another steward, or has other credentials, than the last.
  bool connect();
  void receive(std::string& known_version);
  bool send_report();

  OnNews on_news_;
  std::mutex mutex_;
  std::unique_ptr<Connection> connection_;
  rpc::AgentReport report_;
  bool delivered_ = false;
};

}  // namespace hostler::agent
