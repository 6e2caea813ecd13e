#pragma once

#include "base/text.h"
#include "cli/client.h"

// What OpenSSH needs to reach a cluster's machines through the director, and the commands that it calls back.
namespace hostler::cli {

// Lines of ssh_config for a machine that is named as the host.
Strings ssh_options(const Client& client, const std::string& cluster);

// `ssh` with the flags and all that it needs for one connection, up to the remote command. An empty node is a login
// node, and an empty user the owner.
Strings ssh_command(const Client& client, const std::string& cluster, const std::string& node, const std::string& user,
                    const Strings& flags);

// A remote director knows no key of the caller's, and signs one. OpenSSH must run this command, or the caller this
// function, before each connection.
std::string certify_command(const Client& client, const std::string& cluster);
void fetch_certificate(const Client& client, const std::string& cluster);

// The roles "connect", "host-key" and "certify" of `hostler internal`.
void answer_ssh(const std::string& role, const Strings& arguments);

}  // namespace hostler::cli
