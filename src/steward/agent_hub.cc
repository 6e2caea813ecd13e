#include "steward/agent_hub.h"

#include "base/error.h"
#include "base/json.h"

namespace hostler::steward {
namespace {

constexpr Duration kWatchedCall = 5s;
constexpr Duration kSilence = 20s;
constexpr Duration kTimeToTakeOrders = 2s;

// That changes at every round of checks, on every node, and can wait for the next pass.
bool differ_in_gpu_use_alone(rpc::AgentReport last, const rpc::AgentReport& next) {
  if (last.health().gpu_use() == next.health().gpu_use()) return false;
  last.mutable_health()->set_gpu_use(next.health().gpu_use());
  return same_message(last, next);
}

}  // namespace

std::shared_ptr<AgentHub::Session> AgentHub::session_of(const std::string& identity) const {
  const auto found = sessions_.find(identity);
  if (found == sessions_.end()) throw Error(ErrorKind::kDenied, "the steward does not know this machine");
  return found->second;
}

void AgentHub::admit(const std::string& identity) {
  const std::scoped_lock lock(mutex_);
  if (!sessions_.contains(identity)) sessions_[identity] = std::make_shared<Session>();
}

void AgentHub::revoke(const std::string& identity) {
  const std::scoped_lock lock(mutex_);
  const auto entry = sessions_.extract(identity);
  if (!entry) return;
  entry.mapped()->revoked = true;
  entry.mapped()->changed.notify_all();
}

void AgentHub::assign(const std::string& identity, const std::string& version, std::function<rpc::Orders()> orders) {
  const std::scoped_lock lock(mutex_);
  const auto session = session_of(identity);
  if (session->version == version) return;
  session->version = version;
  session->orders = std::move(orders);
  if (!session->orders_since) session->orders_since = Clock::now();
  session->changed.notify_all();
}

std::shared_ptr<const rpc::AgentReport> AgentHub::report(const std::string& identity) {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(identity);
  return found == sessions_.end() ? nullptr : found->second->report;
}

void AgentHub::watch_for_silence() {
  const std::scoped_lock lock(mutex_);
  longest_call_ = kWatchedCall;
}

Contact AgentHub::contact(const std::string& identity) {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(identity);
  if (found == sessions_.end() || Clock::now() - found->second->last_call > kSilence) return Contact::kSilent;
  return found->second->calls == 0 ? Contact::kAwaited : Contact::kHeard;
}

bool AgentHub::leaves_orders(const std::string& identity) {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(identity);
  if (found == sessions_.end()) return true;
  const auto since = found->second->orders_since;
  return since && Clock::now() - *since > kTimeToTakeOrders;
}

std::optional<rpc::LogReply> AgentHub::read_logs(const std::string& identity, const std::string& unit, int lines) {
  std::unique_lock lock(mutex_);
  if (!sessions_.contains(identity)) return std::nullopt;
  const auto session = session_of(identity);
  const int64_t id = ++last_log_id_;
  rpc::LogRequest& request = session->log_requests.emplace_back();
  request.set_id(id);
  request.set_unit(unit);
  request.set_lines(lines);
  const auto& reply = session->log_replies[id];
  session->changed.notify_all();
  session->changed.wait_for(lock, 5s, [&] { return reply || session->revoked; });
  std::erase_if(session->log_requests, [id](const auto& unsent) { return unsent.id() == id; });
  return session->log_replies.extract(id).mapped();
}

rpc::AwaitOrdersReply AgentHub::await_orders(const std::string& identity, const std::string& known_version) {
  std::unique_lock lock(mutex_);
  const auto session = session_of(identity);
  const int64_t call = ++session->calls;
  session->last_call = Clock::now();
  if (known_version == session->version) session->orders_since.reset();
  session->changed.notify_all();
  const auto has_news = [&] { return session->orders && session->version != known_version; };
  session->changed.wait_for(lock, longest_call_, [&] {
    return has_news() || !session->report || !session->log_requests.empty() || session->revoked ||
           session->calls != call;
  });
  rpc::AwaitOrdersReply reply;
  if (session->revoked || session->calls != call) return reply;
  reply.set_report_wanted(!session->report);
  for (rpc::LogRequest& request : std::exchange(session->log_requests, {}))
    *reply.add_log_requests() = std::move(request);
  if (has_news()) {
    const auto build = session->orders;
    lock.unlock();
    *reply.mutable_orders() = build();
  }
  return reply;
}

void AgentHub::take_report(const std::string& identity, const rpc::AgentReport& report) {
  {
    const std::scoped_lock lock(mutex_);
    const auto last = std::exchange(session_of(identity)->report, std::make_shared<rpc::AgentReport>(report));
    if (last && differ_in_gpu_use_alone(*last, report)) return;
  }
  on_report_();
}

void AgentHub::take_log(const std::string& identity, const rpc::LogReply& reply) {
  const std::scoped_lock lock(mutex_);
  const auto session = session_of(identity);
  if (const auto wanted = session->log_replies.find(reply.id()); wanted != session->log_replies.end()) {
    wanted->second = reply;
    session->changed.notify_all();
  }
}

}  // namespace hostler::steward
