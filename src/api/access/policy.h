#pragma once

#include "base/text.h"
#include "proto/access.pb.h"
#include "proto/model.pb.h"
#include "spec/scope.h"

// What a caller may do. Pure; each refusal is thrown as kDenied.
namespace hostler::api {

// How `hostler serve` was started.
struct TeamSettings {
  // For clusters that are created without one.
  std::string provider;
  Strings allowed_projects;
  Strings allowed_service_accounts;
  // Where browsers reach it through a proxy, as "https://HOST".
  Strings public_origins;
};

// The director's own user, on its Unix socket: an admin of all projects, without an id.
Token socket_owner();
bool is_full_admin(const Token& caller);

void require_role(const Token& caller, Role least);
// The project to act in: the one asked for or, where that is empty, the caller's own if it has one.
std::string project_for(const Token& caller, const std::string& asked);

// To create, change or delete the cluster, or to open a shell on it.
void require_may_use(const Token& caller, const model::Cluster& spec, const std::string& project,
                     const TeamSettings& team);
// Besides that, for the spec that a change leads to. `before` is null for a new cluster.
void require_may_attach(const Token& caller, const model::Cluster* before, const model::Cluster& after);

}  // namespace hostler::api
