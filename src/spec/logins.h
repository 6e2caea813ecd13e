#pragma once

#include <string>

#include "spec/checker.h"

// Checks that the owner and the users share.
namespace hostler {

// The name of a user or a group.
bool check_login_name(const std::string& path, const std::string& login, Checker& check);
void check_public_key(const std::string& path, const std::string& key, Checker& check);

}  // namespace hostler
