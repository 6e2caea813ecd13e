#pragma once

#include "net/http.h"
#include "proto/steward.pb.h"
#include "proto/webhooks.pb.h"
#include "spec/scope.h"

// What a webhook's receiver is sent. Pure.
namespace hostler::api {

// With its scheme in lower case, a path, and no fragment. Throws kInvalid, and never repeats the URL.
std::string normal_webhook_url(std::string_view given);
// "https://host:port"
std::string receiver_of(const std::string& normal_url);

// `id` tells the event from every other.
WebhookMessage webhook_message(const ClusterRef& cluster, const std::string& id, const rpc::Event& event);
HttpRequest webhook_request(const Webhook& webhook, const WebhookMessage& message, int64_t now);

}  // namespace hostler::api
