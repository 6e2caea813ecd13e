#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace hostler::slurm {

struct Release {
  int year = 0;
  int month = 0;
  auto operator<=>(const Release&) const = default;
};

enum class Auth { kMunge, kSlurm };

// What the installed Slurm can do. Nothing else in hostler looks at versions or plugins.
struct Installation {
  std::string version;
  Auth auth = Auth::kMunge;
  // Whether the release could use auth/slurm, whichever it does use.
  bool has_auth_slurm = false;
  bool pmix = false;
  // Powered-down nodes are hidden unless PrivateData says otherwise.
  bool hides_cloud_nodes = false;
  bool can_disable_cgroups = false;
  // It can give each job an IMEX channel.
  bool imex = false;
  // slurmctld does not start a second time without all its state files.
  bool wants_whole_state = false;
  // With auth/slurm, the other daemons can leave the signing of commands' messages to sackd.
  bool can_leave_to_sackd = false;
  // It resets a requeued job whose last node goes down before the job has ended there.
  bool resets_every_requeued_job = false;

  // A task that ends while nothing signs for it, as when slurmd restarts, hangs its job.
  bool runs_sackd_everywhere() const { return auth == Auth::kSlurm && can_leave_to_sackd; }
};

// What was found on a machine.
struct Traces {
  // The output of `slurmctld -V`.
  std::string banner;
  bool munged = false;
  // Both the plugin and sackd.
  bool auth_slurm = false;
  // Both the plugin and the library that it loads.
  bool pmix = false;
  bool imex = false;
};

// Throws if this Slurm cannot be used.
Installation interpret(const Traces& traces);
Installation probe_installation();

// With auth/slurm, if that is wished for and can be had.
Installation with_preferred_auth(Installation installation, bool prefer_slurm_auth);

}  // namespace hostler::slurm
