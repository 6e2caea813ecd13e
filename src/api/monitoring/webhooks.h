#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "director/store.h"
#include "providers/provider.h"

namespace hostler::api {

class Webhook;
class WebhookList;

// The director's webhooks. Each has a thread that sends it the clusters' events, so none waits for another.
class Webhooks {
 public:
  Webhooks(Database& database, director::Store& store, ProviderSite site);
  ~Webhooks();

  // The reply alone has the secret. No reply has the URL's path.
  Webhook add(const Webhook& wanted);
  WebhookList list();
  // Waits for a message that is on its way, and no other follows.
  Webhook remove(const std::string& name);
  // Sends one message now, and throws unless the receiver takes it.
  Webhook test(const std::string& name);

 private:
  class Sender;

  std::shared_ptr<Sender> find(const std::string& name);

  Database& database_;
  director::Store& store_;
  ProviderSite site_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Sender>> senders_;
};

}  // namespace hostler::api
