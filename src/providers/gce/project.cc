#include "providers/gce/project.h"

#include <fmt/core.h>

#include <thread>

#include "base/crypto.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

constexpr Duration kLongestCreation = 2h;

const std::string& state_of(const Json& resource) {
  return resource[resource.has("state") ? "state" : "status"].text();
}

}  // namespace

Project::Project(resolved::Cluster cluster, int tries)
    : cluster_(std::move(cluster)),
      mark_(Mark::of(cluster_)),
      client_({.endpoints = Endpoints::of(cluster_.cloud()), .tries = tries}) {}

std::string Project::number_of(const std::string& project) {
  const std::lock_guard held(mutex_);
  std::string& number = numbers_[project];
  if (number.empty())
    number = std::to_string(client_.get(Api::kResourceManager, "projects/" + project)["projectNumber"].number());
  return number;
}

std::optional<Json> Project::find_own(Api api, const std::string& path) {
  std::optional<Json> found = client_.find(api, path);
  if (!found || mark_.is_on(*found)) return found;
  throw Error(ErrorKind::kAlreadyExists, fmt::format("{} exists, and is not this cluster's", path),
              "Give it another name in the file, or list it there as an existing one.");
}

void Project::change(const Call& call, const Report& report) {
  constexpr Duration kPatience = 2min;
  const auto began = Clock::now();
  // A delete that takes over must not miss what Compute Engine has yet to list, so its short operations run out.
  const bool is_slow = call.api == Api::kFile || call.api == Api::kLustre || call.path.ends_with("/images");
  const auto meanwhile = [&] {
    if (is_slow) report("waiting for Google");
  };
  wait_for(fmt::format("{} to be ready", last_name(call.path)), kLongestCreation, report, [&] {
    try {
      const Json reply = client_.start(call);
      if (call.api == Api::kStorage || call.api == Api::kIam) return true;
      if (const auto failure = error_of_operation(client_.await(call.api, reply, kLongestCreation, meanwhile)))
        throw Error(*failure);
      return true;
    } catch (const Error& error) {
      const bool passes = error.kind() == ErrorKind::kWrongState ||
                          (error.kind() == ErrorKind::kConflict && call.api == Api::kServiceNetworking);
      if (!passes || Clock::now() > began + kPatience) throw;
      return false;
    }
  });
}

Json Project::ensure(const std::string& path, const Call& creation, const Report& report) {
  std::optional<Json> found = find_own(creation.api, path);
  std::optional<Error> taken;
  if (!found) {
    try {
      change(creation, report);
    } catch (const Error& error) {
      // Perhaps by an earlier try, whose reply was lost.
      if (error.kind() != ErrorKind::kAlreadyExists)
        throw Error(error.kind(), fmt::format("cannot make {}: {}", last_name(path), error.what()), error.hint());
      taken = error;
    }
  }
  const auto began = Clock::now();
  wait_for(fmt::format("{} to be ready", last_name(path)), kLongestCreation, report, [&] {
    if (!found) found = find_own(creation.api, path);
    if (!found && Clock::now() > began + 1min)
      throw Error(taken.value_or(Error(ErrorKind::kTransient, fmt::format("{} was made, and is not there", path))));
    const std::string state = found ? state_of(*found) : "CREATING";
    if (state == "ERROR" || state == "FAILED") {
      throw Error(ErrorKind::kFailed, fmt::format("{} has failed: {}", path, quote((*found)["statusMessage"].text())),
                  "Delete it with gcloud, and deploy again.");
    }
    if (state == "CREATING" || state == "PENDING" || state == "RESERVING") found.reset();
    return found.has_value();
  });
  return *found;
}

Json Project::ensure(const std::string& path, Json body, const Report& report, Api api) {
  body.at("name") = last_name(path);
  return ensure(path, {.api = api, .path = path.substr(0, path.rfind('/')), .body = std::move(body)}, report);
}

void wait_for(const std::string& what, Duration limit, const Report& report, const std::function<bool()>& holds) {
  constexpr int kPart = 25;
  const auto began = Clock::now();
  while (!holds()) {
    const auto waited = std::chrono::duration_cast<Duration>(Clock::now() - began);
    if (waited > limit)
      throw Error(ErrorKind::kFailed, fmt::format("after {}, still waiting for {}", format_duration(limit / 1s), what));
    report("waiting for " + what);
    std::this_thread::sleep_for(std::clamp<Duration>(waited / kPart, 100ms, 5s));
  }
}

Json with_revision(Json body) {
  const std::string revision = fingerprint(body.dump());
  body.at("labels").at(kRevisionLabel) = revision;
  return body;
}

bool same_revision(const Json& a, const Json& b) {
  return a["labels"][kRevisionLabel].text() == b["labels"][kRevisionLabel].text();
}

Json int64_text(int64_t number) { return number == 0 ? Json() : Json(std::to_string(number)); }

}  // namespace hostler::gce
