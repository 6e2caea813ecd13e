#pragma once

#include <map>

#include "api/home.h"
#include "base/error.h"
#include "base/json.h"
#include "cli/remote.h"
#include "cli/verbs.h"
#include "net/http.h"
#include "proto/api.pb.h"
#include "spec/scope.h"

namespace hostler::cli {

// "clusters/NAME/PART"
std::string cluster_path(const std::string& cluster, const std::string& part = {});

Error to_error(const api::Status& status);

// The director's API. Paths are those below /hostler/v1/.
class Client {
 public:
  using Query = std::map<std::string, std::string>;

  // For the director at $HOSTLER_URL or else the state folder's, and for the options' project and location.
  explicit Client(const Options& options);
  // Without a remote, starts a director where none runs.
  Client(api::Home home, std::optional<Remote> remote, ClusterRef scope)
      : home_(std::move(home)), remote_(std::move(remote)), scope_(std::move(scope)) {}

  const api::Home& home() const { return home_; }
  const std::optional<Remote>& remote() const { return remote_; }
  // Its name is not used.
  const ClusterRef& scope() const { return scope_; }
  // For one cluster, wherever others of its name are.
  Client within(const std::string& project, const std::string& location) const {
    return {home_, remote_, {project, location}};
  }
  // Where a new cluster goes: the scope's project, the token's, or the default one.
  std::string default_project() const;

  // Throws the error of a reply that is one.
  HttpResponse send(HttpRequest request) const { return exchange(std::move(request)).second; }
  // With the connection, which a relayed reply goes on using.
  std::pair<Stream, HttpResponse> exchange(HttpRequest request) const;

  template <typename Reply>
  Reply ask(HttpRequest request) const {
    return from_json<Reply>(send(std::move(request)).body, UnknownFields::kIgnore);
  }
  template <typename Reply>
  Reply get(const std::string& path, const Query& query = {}) const {
    return ask<Reply>({"GET", path, query});
  }

 private:
  HttpRequest addressed(HttpRequest request) const;
  Stream connect() const;

  api::Home home_;
  std::optional<Remote> remote_;
  ClusterRef scope_;
};

}  // namespace hostler::cli
