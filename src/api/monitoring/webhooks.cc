#include "api/monitoring/webhooks.h"

#include <fmt/core.h>

#include <thread>

#include "api/monitoring/event_feed.h"
#include "api/monitoring/webhook_message.h"
#include "base/crypto.h"
#include "base/json.h"
#include "base/log.h"
#include "base/workers.h"
#include "director/steward_call.h"
#include "proto/steward.grpc.pb.h"
#include "providers/gce/transport.h"
#include "spec/names.h"

namespace hostler::api {
namespace {

constexpr size_t kMostWebhooks = 32;
constexpr Duration kBetweenLooks = 2s;
constexpr Duration kLongestPause = 5min;
constexpr Duration kReplyLimit = 10s;

Webhook without_secrets(Webhook webhook) {
  webhook.set_url(receiver_of(webhook.url()));
  webhook.clear_secret();
  return webhook;
}

// Throws kInvalid where the receiver finds fault with the message itself, so that another try would be no use.
void post(gce::Transport& transport, const Webhook& webhook, const WebhookMessage& message) {
  int status = 0;
  try {
    status = transport.send(webhook.url(), webhook_request(webhook, message, unix_seconds()), kReplyLimit).status;
  } catch (const Error& error) {
    throw Error(ErrorKind::kFailed, printable(error.what()));
  }
  if (status >= 200 && status < 300) return;
  throw Error(status == 400 || status == 413 || status == 422 ? ErrorKind::kInvalid : ErrorKind::kFailed,
              fmt::format("{} answered with status {}", receiver_of(webhook.url()), status));
}

StewardEvents events_from_stewards(const ProviderSite& site) {
  return [site](const director::Record& record, const google::protobuf::Timestamp& after) {
    rpc::EventsRequest request;
    *request.mutable_after() = after;
    request.set_limit(INT32_MAX);
    return director::StewardClient(make_provider(record.cluster.resolved(), site), 0ms)
        .ask(&rpc::Steward::Stub::ListEvents, request, 10s);
  };
}

}  // namespace

class Webhooks::Sender {
 public:
  Sender(const Webhook& webhook, Webhooks& owner)
      : database_(owner.database_),
        webhook_(webhook),
        feed_(webhook, owner.database_, owner.store_, events_from_stewards(owner.site_)),
        thread_([this](const std::stop_token& stop) { run(stop); }) {}
  ~Sender() { end(); }

  Webhook webhook() {
    const std::scoped_lock lock(mutex_);
    return webhook_;
  }

  // Ends a pause.
  void wake() {
    woken_ = true;
    doorbell_.ring();
  }

  void end() {
    thread_.request_stop();
    doorbell_.ring();
    std::call_once(joined_, [this] { thread_.join(); });
  }

 private:
  void run(const std::stop_token& stop) {
    Duration pause = 0ms;
    Clock::time_point next_try;
    for (; !stop.stop_requested(); doorbell_.sleep(kBetweenLooks)) {
      try {
        feed_.look_for_clusters();
        if (!woken_.exchange(false) && Clock::now() < next_try) continue;
        feed_.drain([&](const WebhookMessage& message) {
          if (stop.stop_requested()) throw Error(ErrorKind::kCancelled, "the webhook is ending");
          deliver(message);
          pause = 0ms;
        });
      } catch (const std::exception& error) {
        if (stop.stop_requested()) return;
        pause = std::clamp<Duration>(2 * pause, 1s, kLongestPause);
        next_try = Clock::now() + pause;
        log("webhook {}: {}; trying again in {}", webhook().name(), error.what(), format_duration(pause / 1s));
        note([&](Webhook& state) { state.set_problem(printable(error.what())); });
      }
    }
  }

  void deliver(const WebhookMessage& message) {
    try {
      post(transport_, webhook(), message);
      note([](Webhook& state) {
        state.clear_problem();
        *state.mutable_delivery_time() = timestamp_now();
      });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInvalid) throw;
      log("webhook {}: dropped the event {}: {}", webhook().name(), message.id(), error.what());
      note([&](Webhook& state) {
        state.set_problem(fmt::format("{}, and the event was dropped", error.what()));
        state.set_dropped(state.dropped() + 1);
      });
    }
  }

  void note(const std::function<void(Webhook&)>& change) {
    const std::scoped_lock lock(mutex_);
    change(webhook_);
    try {
      database_.query("UPDATE webhooks SET record = ? WHERE name = ?", to_json(webhook_), webhook_.name());
    } catch (const std::exception& error) {
      log("webhook {}: {}", webhook_.name(), error.what());
    }
  }

  Database& database_;
  std::mutex mutex_;
  Webhook webhook_;
  EventFeed feed_;
  Caller own_environment_ = Caller::from_environment();
  gce::Transport transport_{own_environment_};
  Doorbell doorbell_;
  std::atomic<bool> woken_ = false;
  std::once_flag joined_;
  std::jthread thread_;
};

Webhooks::Webhooks(Database& database, director::Store& store, ProviderSite site)
    : database_(database), store_(store), site_(std::move(site)) {
  for (const Strings& row : database_.query("SELECT name, record FROM webhooks"))
    senders_[row[0]] = std::make_shared<Sender>(from_json<Webhook>(row[1]), *this);
}

Webhooks::~Webhooks() = default;

Webhook Webhooks::add(const Webhook& wanted) {
  if (!is_word(wanted.name(), "._-") || wanted.name().size() > kLongestLabel) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("a webhook's name is at most {} letters, digits and . _ -", kLongestLabel),
                "The name comes first, then the URL.");
  }
  require_sound_scope({wanted.project()});
  Webhook webhook = wanted;
  webhook.set_url(normal_webhook_url(wanted.url()));
  webhook.set_secret(random_hex(32));
  *webhook.mutable_create_time() = timestamp_now();
  webhook.clear_delivery_time();
  webhook.clear_problem();
  webhook.clear_dropped();

  const std::scoped_lock lock(mutex_);
  if (senders_.contains(webhook.name())) {
    throw Error(ErrorKind::kAlreadyExists, fmt::format("there is a webhook {} already", quote(webhook.name())),
                "Remove it, or choose another name.");
  }
  if (senders_.size() >= kMostWebhooks)
    throw Error(ErrorKind::kNoCapacity, fmt::format("there are {} webhooks already", kMostWebhooks), "Remove one.");
  database_.query("INSERT INTO webhooks VALUES (?, ?)", webhook.name(), to_json(webhook));
  senders_[webhook.name()] = std::make_shared<Sender>(webhook, *this);
  webhook.set_url(receiver_of(webhook.url()));
  return webhook;
}

WebhookList Webhooks::list() {
  WebhookList list;
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, sender] : senders_) *list.add_webhooks() = without_secrets(sender->webhook());
  return list;
}

std::shared_ptr<Webhooks::Sender> Webhooks::find(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = senders_.find(name);
  // The word is not repeated: it may be a URL that was pasted.
  if (found == senders_.end())
    throw Error(ErrorKind::kNotFound, "no webhook has that name", "`hostler webhook list` shows them.");
  return found->second;
}

Webhook Webhooks::remove(const std::string& name) {
  const std::shared_ptr<Sender> sender = find(name);
  sender->end();
  const std::scoped_lock lock(mutex_);
  if (const auto found = senders_.find(name); found != senders_.end() && found->second == sender) {
    database_.query("DELETE FROM webhooks WHERE name = ?", name);
    senders_.erase(found);
  }
  return without_secrets(sender->webhook());
}

Webhook Webhooks::test(const std::string& name) {
  const std::shared_ptr<Sender> sender = find(name);
  rpc::Event event;
  *event.mutable_time() = timestamp_now();
  event.set_subject("hostler");
  event.set_message(fmt::format("this is a test of the webhook {}", name));
  const Caller own_environment = Caller::from_environment();
  gce::Transport transport(own_environment);
  try {
    post(transport, sender->webhook(), webhook_message({}, "test-" + random_hex(8), event));
  } catch (const Error& error) {
    throw Error(ErrorKind::kFailed, error.what());
  }
  sender->wake();
  return without_secrets(sender->webhook());
}

}  // namespace hostler::api
