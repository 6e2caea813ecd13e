#include "providers/gce/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <thread>

#include "base/side_effect.h"
#include "base/text.h"
#include "base/uuid.h"
#include "providers/gce/credentials.h"

namespace hostler::gce {
namespace {

constexpr Duration kReplyTime = 60s;
// Compute Engine's wait returns within about two minutes.
constexpr Duration kWaitTime = 150s;
constexpr Duration kUploadTime = 15min;
constexpr Duration kLongestPause = 20s;
constexpr Duration kLongestPoll = 2s;

bool is_compute(Api api) { return api == Api::kCompute || api == Api::kComputeBeta; }

bool changes_something(const Call& call) {
  const auto ends_path = [&](const char* method) { return call.path.ends_with(method); };
  return call.method != "GET" && std::ranges::none_of(std::array{"/wait", "testIamPermissions", "getIamPolicy",
                                                                 "getEffectiveOrgPolicy", "listManagedInstances"},
                                                      ends_path);
}

void pause_about(Duration pause) {
  thread_local std::minstd_rand random{std::random_device()()};
  std::this_thread::sleep_for(Duration(std::uniform_int_distribution(pause.count() / 2, pause.count())(random)));
}

Query with_page(Query query, const Json& page) {
  query["pageToken"] = page["nextPageToken"].text();
  return query;
}

}  // namespace

struct Client::Parts {
  explicit Parts(ClientOptions given) : options(std::move(given)) {}

  HttpResponse send_with_token(const std::string& url, HttpRequest request, Duration limit) {
    const AccessToken token = credentials.token();
    request.bearer_token = token.value;
    if (!token.quota_project.empty()) request.headers["X-Goog-User-Project"] = token.quota_project;
    HttpResponse reply = transport.send(url, std::move(request), limit);
    if (reply.status == 401) credentials.forget(token);
    return reply;
  }

  Json attempt(const std::string& url, const HttpRequest& request, Duration limit) {
    HttpResponse reply = send_with_token(url, request, limit);
    // A token can end early.
    if (reply.status == 401) reply = send_with_token(url, request, limit);
    if (reply.status / 100 != 2) throw error_of_reply(reply.status, reply.body);
    try {
      return trim(reply.body).empty() ? Json::object() : Json::parse(reply.body);
    } catch (const Error& error) {
      throw Error(ErrorKind::kTransient, fmt::format("the reply from {} is {}", url, error.what()));
    }
  }

  template <typename Attempt>
  auto insist(const Attempt& once) const {
    Duration pause = options.first_pause;
    for (int tried = 1;; ++tried) {
      try {
        return once();
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kTransient || tried >= options.tries) throw;
      }
      pause_about(std::exchange(pause, std::min(pause * 2, kLongestPause)));
    }
  }

  Json exchange(Api api, const std::string& path, const HttpRequest& request, Duration limit) {
    const std::string url = options.endpoints.base_url(api) + resource_path(path);
    return insist([&] { return attempt(url, request, limit); });
  }

  const ClientOptions options;
  Transport transport{options.caller};
  Credentials credentials{options, transport};
};

Client::Client(ClientOptions options) : parts_(std::make_unique<Parts>(std::move(options))) {}
Client::~Client() = default;

Json Client::send(const Call& call) {
  const HttpRequest request{
      .method = call.method, .query = call.query, .body = call.body.is_null() ? "" : call.body.dump()};
  std::optional<SideEffect> effect;
  if (changes_something(call)) effect.emplace(fmt::format("{} {} {}", call.method, call.path, request.body));
  return parts_->exchange(call.api, call.path, request, call.path.ends_with("/wait") ? kWaitTime : kReplyTime);
}

Json Client::get(Api api, const std::string& path, const Query& query) {
  return send({.api = api, .method = "GET", .path = path, .query = query});
}

std::optional<Json> Client::find(Api api, const std::string& path) {
  try {
    return get(api, path);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    return std::nullopt;
  }
}

Json::Items Client::list(Api api, const std::string& path, Query query, const std::string& key) {
  Json::Items all;
  for (Json page = get(api, path, query);; page = get(api, path, query)) {
    all.insert(all.end(), page[key].items().begin(), page[key].items().end());
    if (page["nextPageToken"].text().empty()) return all;
    query = with_page(std::move(query), page);
  }
}

Json::Items Client::list_aggregated(const std::string& project, const std::string& collection, Query query) {
  const std::string path = fmt::format("projects/{}/aggregated/{}", project, collection);
  Json::Items all;
  for (Json page = get(Api::kCompute, path, query);; page = get(Api::kCompute, path, query)) {
    for (const auto& [scope, lists] : page["items"].members())
      all.insert(all.end(), lists[collection].items().begin(), lists[collection].items().end());
    if (page["nextPageToken"].text().empty()) return all;
    query = with_page(std::move(query), page);
  }
}

Json Client::start(Call call) {
  if (is_compute(call.api) || call.api == Api::kLustre) call.query.emplace("requestId", random_uuid());
  return send(call);
}

Json Client::wait(Api api, const Json& operation) {
  if (is_compute(api)) return send({.api = api, .path = operation["selfLink"].text() + "/wait"});
  return get(api, operation["name"].text());
}

Json Client::await(Api api, Json operation, Duration limit, const std::function<void()>& meanwhile) {
  // A pause of this part of the time so far keeps both the calls and the delay small.
  constexpr int kPart = 25;
  const auto began = Clock::now();
  while (!is_done(operation)) {
    const auto asked = Clock::now();
    operation = wait(api, operation);
    if (is_done(operation)) break;
    if (meanwhile) meanwhile();
    const auto waited = std::chrono::duration_cast<Duration>(Clock::now() - began);
    if (waited > limit) {
      throw Error(ErrorKind::kTransient, fmt::format("the operation {} has not ended after {}",
                                                     operation["name"].text(), format_duration(limit / 1s)));
    }
    std::this_thread::sleep_until(asked + std::clamp<Duration>(waited / kPart, 50ms, kLongestPoll));
  }
  return operation;
}

Json Client::change(Call call) {
  const Api api = call.api;
  Json operation = await(api, start(std::move(call)));
  if (const std::optional<Error> failure = error_of_operation(operation)) throw Error(*failure);
  return operation;
}

void Client::remove(Api api, const std::string& path, const Query& query) {
  const bool at_once = api == Api::kStorage || api == Api::kIam;
  const Call call{.api = api, .method = "DELETE", .path = path, .query = query};
  try {
    at_once ? send(call) : change(call);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
}

void Client::upload(const std::string& bucket, const std::string& object, std::string content) {
  const HttpRequest request{.method = "POST",
                            .query = {{"uploadType", "media"}, {"name", object}},
                            .body = std::move(content),
                            .headers = {{"Content-Type", "application/octet-stream"}}};
  const SideEffect effect("upload " + object);
  parts_->exchange(Api::kStorageUpload, "b/" + bucket + "/o", request, kUploadTime);
}

void Client::log_in() {
  parts_->insist([&] { return parts_->credentials.token(); });
}

std::string Client::account() { return parts_->credentials.account(); }

bool is_done(const Json& operation) { return operation["status"].text() == "DONE" || operation["done"].flag(); }

std::string resource_path(std::string_view link) {
  const size_t start = link.find("/projects/");
  const bool is_link = link.starts_with("https://") || link.starts_with("http://");
  return std::string(is_link && start != std::string_view::npos ? link.substr(start + 1) : link);
}

}  // namespace hostler::gce
