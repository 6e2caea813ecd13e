#pragma once

#include <string>
#include <string_view>

namespace hostler {

// A further line of advice on a machine's failure, if its start-up script or a runner was the cause.
// What they print does not tell why: a download that is kept quiet fails without a word.
inline std::string script_advice(std::string_view failure) {
  if (failure.find("the start-up ") == std::string_view::npos) return {};
  return "\nIf it needs the cloud, the internet or a writable /usr, which local machines lack, deploy with "
         "--skip-scripts. A new cluster gets the last two with local.internet and local.image.";
}

}  // namespace hostler
