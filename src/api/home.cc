#include "api/home.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/user.h"

namespace hostler::api {

Home Home::from_environment() {
  if (const auto home = environment("HOSTLER_HOME")) return {fs::absolute(*home).lexically_normal()};
  if (const auto state = environment("XDG_STATE_HOME")) return {fs::absolute(*state) / "hostler"};
  if (const auto home = environment("HOME")) return {fs::absolute(*home) / ".local/state/hostler"};
  throw Error(ErrorKind::kInvalid, "neither HOSTLER_HOME nor HOME is set");
}

void Home::create() const {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && (status.st_uid != geteuid() || (status.st_mode & S_ISVTX) != 0)) {
    throw Error(ErrorKind::kDenied, fmt::format("the state folder {} is another user's, or shared", path.string()),
                "Set HOSTLER_HOME to a folder of its own.");
  }
  make_folder(path, 0700);
}

}  // namespace hostler::api
