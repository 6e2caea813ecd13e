#pragma once

#include "cli/client.h"
#include "cli/verbs.h"

namespace hostler::cli {

// Shows the request's plan, asks where its intent calls for that, sends it, and watches. Returns the exit status.
// The owner and the options' own part of the request are filled in here. `notes` join the plan's.
int submit(const Client& client, api::DeployRequest request, const Strings& notes, const Options& options);

// Asks whether to go ahead, and throws unless the answer is yes.
void confirm();
// Shows an operation that brings a cluster up, its nodes, and the result. With --async, only says what it is `doing`.
void follow(const Client& client, const api::Operation& operation, const char* doing, const Options& options);

}  // namespace hostler::cli
