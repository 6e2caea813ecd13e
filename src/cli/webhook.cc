#include <fmt/core.h>

#include <iostream>

#include "base/time.h"
#include "cli/client.h"
#include "cli/output.h"
#include "proto/webhooks.pb.h"

namespace hostler::cli {
namespace {

std::string clusters_of(const api::Webhook& webhook) {
  if (!webhook.cluster().empty()) return webhook.cluster();
  return webhook.project().empty() ? "all clusters" : "the clusters of " + webhook.project();
}

std::string events_of(const api::Webhook& webhook) { return webhook.warnings_only() ? "warnings" : "all events"; }

std::string path_of(const Options& options) {
  if (options.subject.empty()) throw Error(ErrorKind::kInvalid, "the webhook's name is empty");
  return "webhooks/" + url_encode(options.subject);
}

}  // namespace

int add_webhook(const Options& options) {
  std::string url = options.webhook.url;
  if (url == "-" && !std::getline(std::cin, url)) throw Error(ErrorKind::kInvalid, "standard input has no URL");
  api::Webhook wanted;
  wanted.set_name(printable(options.subject));
  wanted.set_url(printable(url.starts_with("\xEF\xBB\xBF") ? url.substr(3) : url));
  wanted.set_project(printable(options.overrides.project));
  wanted.set_cluster(printable(options.cluster));
  wanted.set_warnings_only(options.webhook.warnings_only);
  wanted.set_text_only(options.webhook.text_only);
  const auto added = Client(options).ask<api::Webhook>({.method = "POST", .path = "webhooks", .body = to_json(wanted)});
  remark(fmt::format(
      "{} now gets {} of {}. Try it with: hostler webhook test {}\nThe key of its signatures is shown only now.",
      added.url(), events_of(added), clusters_of(added), added.name()));
  if (!print_structured(added, options.format)) fmt::print("{}\n", added.secret());
  return 0;
}

int list_webhooks(const Options& options) {
  const auto list = Client(options).get<api::WebhookList>("webhooks");
  if (print_structured(list, options.format)) return 0;
  if (list.webhooks().empty()) {
    remark("No webhooks. Add one with: hostler webhook add NAME URL");
    return 0;
  }
  std::vector<Strings> rows{{"NAME", "RECEIVER", "SENDS", "OF", "LAST SENT", "DROPPED", "PROBLEM"}};
  for (const api::Webhook& webhook : list.webhooks()) {
    rows.push_back({webhook.name(), webhook.url(), events_of(webhook), clusters_of(webhook),
                    webhook.has_delivery_time() ? format_time(webhook.delivery_time().seconds()) : "never",
                    std::to_string(webhook.dropped()), webhook.problem()});
  }
  fmt::print("{}", table(rows));
  return 0;
}

int remove_webhook(const Options& options) {
  const auto removed = Client(options).ask<api::Webhook>({"DELETE", path_of(options)});
  if (!print_structured(removed, options.format)) fmt::print("Removed the webhook {}.\n", removed.name());
  return 0;
}

int test_webhook(const Options& options) {
  const auto tried = Client(options).ask<api::Webhook>({"POST", path_of(options) + "/test"});
  if (!print_structured(tried, options.format)) fmt::print("{} took the test message.\n", tried.url());
  return 0;
}

}  // namespace hostler::cli
