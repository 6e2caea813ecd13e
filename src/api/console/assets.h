#pragma once

#include "net/http.h"

// The console's files, which are part of the program. They are the same for everybody, and need no sign-in.
namespace hostler::api {

bool asks_for_asset(const HttpRequest& request);
// An address of the console that is no file gets the page, which then shows what it names.
HttpResponse serve_asset(const HttpRequest& request);

}  // namespace hostler::api
