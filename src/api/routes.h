#pragma once

#include "director/deployer.h"
#include "director/inspector.h"
#include "net/http.h"

namespace hostler::api {

struct Backend {
  director::Deployer& deployer;
  director::Inspector& inspector;
  director::Operations& operations;
};

// Answers one request under /hostler/v1. Errors become Google's error body, with a `hint` added.
HttpResponse route(const HttpRequest& request, const Backend& backend);

}  // namespace hostler::api
