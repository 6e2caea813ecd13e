#include "api/monitoring/webhook_message.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/crypto.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "net/endpoint.h"

namespace hostler::api {
namespace {

constexpr size_t kLongestUrl = 2000;
// Discord takes 2,000 characters.
constexpr size_t kLongestText = 1800;

// An event may quote a user's script, which must not be able to call a whole channel or plant a disguised link.
std::string for_chat(const std::string& text) {
  std::string defused = text;
  for (const auto& [from, to] : {std::pair{"@", "@\u200b"}, {"<", "\u2039"}, {"](", "] ("}, {"\n", " "}})
    defused = replace_all(defused, from, to);
  return printable(std::string_view(defused).substr(0, kLongestText));
}

}  // namespace

std::string normal_webhook_url(std::string_view given) {
  const auto refusal = [](const std::string& cause) {
    return Error(ErrorKind::kInvalid, "the webhook's URL " + cause);
  };
  std::string_view url = trim(given);
  url = url.substr(0, url.find('#'));
  if (url.size() > kLongestUrl) throw refusal(fmt::format("is longer than {} characters", kLongestUrl));
  if (std::ranges::any_of(url, [](unsigned char c) { return c <= ' ' || c > '~'; }))
    throw refusal("has a blank or a character outside ASCII; write it with percent escapes");
  const std::string scheme = lower(url.substr(0, url.find("://")));
  if ((scheme != "http" && scheme != "https") || scheme.size() == url.size())
    throw refusal("must start with https:// or http://");
  url.remove_prefix(scheme.size() + 3);
  const std::string_view authority = url.substr(0, url.find_first_of("/?"));
  if (authority.find('@') != std::string_view::npos)
    throw refusal("cannot hold a user and password; put a secret in its path, or check the signature");
  try {
    const Endpoint endpoint = Endpoint::parse(authority, 1);
    if (endpoint.host.empty() || endpoint.port == 0) throw refusal("");
  } catch (const Error&) {
    throw refusal("has no sound host and port");
  }
  url.remove_prefix(authority.size());
  return fmt::format("{}://{}{}{}", scheme, authority, url.starts_with('/') ? "" : "/", url);
}

std::string receiver_of(const std::string& normal_url) {
  return normal_url.substr(0, normal_url.find('/', normal_url.find("//") + 2));
}

WebhookMessage webhook_message(const ClusterRef& cluster, const std::string& id, const rpc::Event& event) {
  WebhookMessage message;
  message.set_text(
      for_chat(fmt::format("{}{}{}: {}", event.warning() ? "Warning: " : "",
                           cluster.name.empty() ? "" : "[" + cluster.name + "] ", event.subject(), event.message())));
  message.set_content(message.text());
  message.set_id(id);
  message.set_project(cluster.project);
  message.set_location(cluster.location);
  message.set_cluster(cluster.name);
  *message.mutable_time() = event.time();
  message.set_severity(event.warning() ? "warning" : "info");
  message.set_subject(event.subject());
  message.set_message(event.message());
  return message;
}

HttpRequest webhook_request(const Webhook& webhook, const WebhookMessage& message, int64_t now) {
  WebhookMessage bare;
  bare.set_text(message.text());
  HttpRequest request{.method = "POST", .body = to_json(webhook.text_only() ? bare : message)};
  const std::string mac = derive_secret(webhook.secret(), fmt::format("{}.{}", now, request.body));
  request.headers = {{"User-Agent", "hostler"},
                     {"Hostler-Signature", fmt::format("t={},sha256={}", now, absl::BytesToHexString(mac))}};
  return request;
}

}  // namespace hostler::api
