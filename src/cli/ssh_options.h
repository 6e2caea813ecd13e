#pragma once

#include "base/text.h"
#include "cli/client.h"

// What OpenSSH needs to reach a cluster's machines through the director, and the commands that it calls back.
namespace hostler::cli {

// Lines of ssh_config for a machine that is named as the host.
Strings ssh_options(const Client& client, const std::string& cluster);

// A remote director knows no key of the caller's, and signs one. OpenSSH must run this command, or the caller this
// function, before each connection.
std::string certify_command(const Client& client, const std::string& cluster);
void fetch_certificate(const Client& client, const std::string& cluster);

// The roles "connect", "host-key" and "certify" of `hostler internal`.
void answer_ssh(const std::string& role, const Strings& arguments);

}  // namespace hostler::cli
