#include "slurm/installation.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/process.h"

namespace hostler::slurm {
namespace {

// Whether a file has this path below one of the usual library folders.
bool in_libraries(const Strings& paths) {
  for (const char* folder : {"/usr/local/lib", "/usr/local/lib64", "/usr/lib/x86_64-linux-gnu",
                             "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"}) {
    for (const std::string& path : paths) {
      if (fs::exists(fs::path(folder) / path)) return true;
    }
  }
  return false;
}

bool has_plugin(const std::string& name) { return in_libraries({"slurm-wlm/" + name, "slurm/" + name}); }

}  // namespace

Installation interpret(const Traces& traces) {
  const Strings words = split(trim(traces.banner), ' ');
  const std::string& version = words.back();
  const Strings numbers = split(version, '.');
  if (numbers.size() < 2 || !parse_int(numbers[0]) || !parse_int(numbers[1])) {
    throw Error(ErrorKind::kFailed, "cannot find Slurm's release in " + quote(traces.banner));
  }
  const Release release{std::stoi(numbers[0]), std::stoi(numbers[1])};
  if (release < Release{22, 5}) {
    throw Error(ErrorKind::kFailed, fmt::format("Slurm {} is too old", version), "Install Slurm 22.05 or later.");
  }
  const bool has_auth_slurm = traces.auth_slurm && release >= Release{23, 11};
  if (!traces.munged && !has_auth_slurm) {
    throw Error(ErrorKind::kFailed, fmt::format("Slurm {} has neither MUNGE nor auth/slurm here", version),
                "sudo apt-get install munge");
  }
  return {.version = version,
          .auth = traces.munged ? Auth::kMunge : Auth::kSlurm,
          .has_auth_slurm = has_auth_slurm,
          .pmix = traces.pmix,
          .hides_cloud_nodes = release < Release{23, 2},
          .can_disable_cgroups = release >= Release{24, 5},
          .imex = traces.imex,
          .wants_whole_state = release >= Release{25, 5},
          .can_leave_to_sackd = release >= Release{24, 11},
          .resets_every_requeued_job = release >= Release{24, 11} && version != "24.11.0"};
}

Installation with_preferred_auth(Installation installation, bool prefer_slurm_auth) {
  if (prefer_slurm_auth && installation.has_auth_slurm) installation.auth = Auth::kSlurm;
  return installation;
}

Installation probe_installation() {
  return interpret({.banner = run_checked({.argv = {"slurmctld", "-V"}}),
                    .munged = find_program("munged").has_value(),
                    .auth_slurm = has_plugin("auth_slurm.so") && find_program("sackd"),
                    .pmix = has_plugin("mpi_pmix.so") && in_libraries({"pmix2/lib/libpmix.so", "libpmix.so"}),
                    .imex = has_plugin("switch_nvidia_imex.so")});
}

}  // namespace hostler::slurm
