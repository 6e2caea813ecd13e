#pragma once

#include <string>

// Puts hostler on a real machine, and takes it off again. Each is for root, is safe to repeat, and prints one line
// for each stage that has work to do.
namespace hostler::agent {

// The settings are an rpc::MachineSettings, as JSON. On a controller it returns once the steward answers.
void install(const std::string& settings_json);
// An agent that runs takes them up by itself.
void store_credentials(const std::string& credentials_json);
// Packages stay, and so do users' files.
void uninstall();

}  // namespace hostler::agent
