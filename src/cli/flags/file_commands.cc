#include "cli/flags/flags.h"

namespace hostler::cli {
namespace {

void add_input(const Flags& command) {
  Options& options = command.options();
  command.required_text("FILE", options.file, "", "The cluster file, or - for standard input");
  command.text("--name", options.overrides.name, "NAME", "Name the cluster this, whatever the file says");
  command.text("--provider", options.overrides.provider, "NAME", "Where it runs: local (the default), hosts or gce");
  command.text("--project", options.overrides.project, "ID", "The Google Cloud project");
  command.text("--zone", options.overrides.zone, "ZONE", "The zone of machines that name none");
  command.toggle("--skip-scripts", options.skip_scripts, "Leave out the start-up scripts");
  add_blueprint_flags(command);
}

}  // namespace

void add_file_commands(const Flags& program) {
  Options& options = program.options();
  const Flags apply =
      program.command("deploy", deploy, "Create or update a cluster from a file",
                      "Shows the plan and asks. Deploying an unchanged file finishes what an earlier try left\n"
                      "undone. --timeout and Ctrl-C end the waiting, not the request.\n\n"
                      "Example:  hostler deploy hello.yaml");
  add_input(apply);
  apply.text("--location", options.location, "REGION", "The cluster's region (default: that of its zone)");
  apply.toggle("--dry-run", options.dry_run, "Show the plan and change nothing");
  apply.toggle("--no-drain", options.no_drain, "Do not wait for jobs on nodes that go or are rebuilt");
  apply.toggle("--ignore-windows", options.ignore_windows, "Do not wait for a maintenance window");
  apply.toggle("--delete-data", options.delete_data, "Allow storage that the file drops to be deleted");
  apply.toggle("--replace-slurm", options.replace_slurm, "Take over hosts that have another Slurm set-up");
  add_sudo(apply);
  add_blueprint_deploy_flags(apply);
  add_waiting(apply);

  const Flags print =
      program.command("expand", expand, "Check a file and print its model, offline",
                      "The output is itself a cluster file, in Google's form.\n\nExample:  hostler expand hello.yaml");
  add_input(print);
  print.toggle("--resolved", options.resolved, "Print the cluster with every default filled in");
  print.text("-o,--out", options.out, "FILE", "Write to this file instead of standard output");
  add_format(print, "yaml (the default) or json");
}

void add_delete_command(const Flags& program) {
  const Flags command =
      add_cluster_command(program, "delete", remove, "Delete a cluster and the storage that it made",
                          "Says what will go, and asks for the cluster's name. Also called `destroy`.\n"
                          "A cluster from a blueprint also goes by its deployment_name.");
  command.alias("destroy");
  command.text("--provider", command.options().overrides.provider, "NAME",
               "With gce and --project: find it by its marks in Google Cloud");
  command.toggle("--keep-storage", program.options().keep_storage, "Keep the homes and other storage");
  command.toggle("--dry-run", program.options().dry_run, "Say what would go, and delete nothing");
  add_sudo(command);
  command.toggle("--forget-unreachable", program.options().forget_unreachable,
                 "Leave hostler on hosts that cannot be reached");
  add_group_flags(command);
  add_waiting(command);
}

}  // namespace hostler::cli
