#include "cli/flags/flags.h"

namespace hostler::cli {

void add_recovery_commands(const Flags& program) {
  Options& options = program.options();
  add_waiting(add_cluster_command(program, "stop", stop, "Park a cluster, with its queue, history and storage",
                                  "Requeues the running batch jobs, cancels other running jobs, deletes the nodes and\n"
                                  "switches the controller off. Hosts stay on. Says so first, and asks."));
  const Flags again = add_cluster_command(program, "start", start, "Bring a stopped cluster back",
                                          "Makes the nodes anew. The waiting jobs then start.");
  add_sudo(again);
  add_waiting(again);

  const Flags save = add_cluster_command(program, "backup", backup, "Save a cluster's spec, keys, queue and history",
                                         "Slurm does not answer while its files are packed. Running jobs go on.\n\n"
                                         "Example:  hostler backup lab lab-monday.tar.gz");
  save.required_text("FILE", options.file, "", "A new file to write");
  add_format(save);

  const Flags put_back =
      program.command("restore", restore, "Bring a cluster back to a backup",
                      "Rebuilds a lost controller, or the whole cluster. Says what it will do, and asks.");
  put_back.required_text("FILE", options.file, "", "What `hostler backup` wrote");
  put_back.toggle("--dry-run", options.dry_run, "Check the file, and change nothing");
  add_sudo(put_back);
  add_waiting(put_back);

  const Flags take =
      add_cluster_command(program, "import", import_cluster, "Take a running cluster back from its controller",
                          "For a state folder that has lost its database, or another computer.\n\n"
                          "Example:  hostler import lab --host admin@head");
  take.text("--host", options.host, "DESTINATION", "The controller of a cluster of hosts, as ssh takes it");
  take.text("--provider", options.overrides.provider, "NAME", "With gce and --project: find it in Google Cloud");
  add_sudo(take);
  add_waiting(take);
}

}  // namespace hostler::cli
