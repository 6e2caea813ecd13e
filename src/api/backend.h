#pragma once

#include "api/access/audit.h"
#include "api/access/policy.h"
#include "api/access/tokens.h"
#include "api/console/own_listener.h"
#include "api/console/sessions.h"
#include "api/google/body_cache.h"
#include "api/home.h"
#include "api/monitoring/scraper.h"
#include "api/monitoring/webhooks.h"
#include "director/deployer.h"
#include "director/inspector.h"
#include "director/recovery.h"
#include "director/schema.h"

namespace hostler::api {

// All that a running director is made of.
struct Backend {
  Backend(Home state, std::optional<TeamSettings> settings) : home(std::move(state)), team(std::move(settings)) {}

  Home home;
  // Present under `hostler serve`.
  std::optional<TeamSettings> team;
  // Still this program after its file has been rebuilt or removed.
  ProviderSite site{.home = home.path, .program = "/proc/self/exe"};
  Database database{home.database(), director::migrations()};
  director::Store store{database};
  director::Operations operations{store, site};
  director::Deployer deployer{store, operations, site};
  director::Inspector inspector{store, operations, site};
  director::Recovery recovery{store, operations, inspector, site};
  Tokens tokens{database};
  Audit audit{database};
  BodyCache bodies;
  Scraper scraper{site};
  Webhooks webhooks{database, store, site};
  Sessions sessions{tokens};
  OwnListener own_listener{*this};
};

}  // namespace hostler::api
