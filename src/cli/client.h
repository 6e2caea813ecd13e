#pragma once

#include <map>
#include <string>

#include "api/home.h"
#include "base/error.h"
#include "base/json.h"
#include "net/http.h"
#include "proto/api.pb.h"

namespace hostler::cli {

// "clusters/NAME/PART"
std::string cluster_path(const std::string& cluster, const std::string& part = {});
Error to_error(const api::Status& status);

// The director's API. Starts a director where none runs. Paths are those below /hostler/v1/.
class Client {
 public:
  using Query = std::map<std::string, std::string>;

  explicit Client(api::Home home = api::Home::from_environment()) : home_(std::move(home)) {}

  const api::Home& home() const { return home_; }
  // Throws the error of a reply that is one.
  HttpResponse send(HttpRequest request) const;

  template <typename Reply>
  Reply ask(HttpRequest request) const {
    return from_json<Reply>(send(std::move(request)).body, UnknownFields::kIgnore);
  }

  template <typename Reply>
  Reply get(const std::string& path, const Query& query = {}) const {
    return ask<Reply>({"GET", path, query});
  }

 private:
  Fd connect() const;

  api::Home home_;
};

}  // namespace hostler::cli
