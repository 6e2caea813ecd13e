#pragma once

#include <map>
#include <string>

#include "base/text.h"

namespace hostler::gcloud {

// What the command line gave of gcloud's flags, by today's names, with their dashes.
struct GivenFlags {
  std::map<std::string, Strings> values;
  std::map<std::string, bool> switches;

  bool has(const std::string& flag) const {
    return values.contains(flag) || (switches.contains(flag) && switches.at(flag));
  }
  // One for each time that it is given.
  Strings all(const std::string& flag) const { return values.contains(flag) ? values.at(flag) : Strings(); }
  std::string text(const std::string& flag) const { return values.contains(flag) ? values.at(flag).back() : ""; }
};

}  // namespace hostler::gcloud
