#pragma once

#include "api/access/policy.h"
#include "api/home.h"
#include "net/endpoint.h"

namespace hostler::api {

// What a director calls itself in its replies. One that is older than tokens and scopes has no name.
// The command line replaces an on-demand director whose name sorts before this one.
inline constexpr const char* kOnDemandServerName = "hostler 04";
inline constexpr const char* kTeamServerName = "hostler (serve)";

// Stops the director on the folder's socket if `unwanted` says so of its name. Its operations go on under the next.
void stop_director_if(const Home& home, const std::function<bool(const std::string& name)>& unwanted);

// The on-demand director. Returns at once if another runs; ends the process after a minute with no cluster, no
// client and no console.
void run_director(const Home& home);

struct ServeOptions {
  Endpoint listen;
  // Both empty without TLS.
  std::string certificate_file;
  std::string key_file;
  int most_connections = 512;
  TeamSettings team;
};

// A team's director, in place of the on-demand one. Calls `announce` with its URL, and ends the process on a signal.
[[noreturn]] void run_team_server(const Home& home, const ServeOptions& options,
                                  const std::function<void(const std::string& url, bool has_tokens)>& announce);

}  // namespace hostler::api
