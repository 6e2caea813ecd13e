#include "cli/flags/flags.h"

namespace hostler::cli {
namespace {

void add_list_command(const Flags& program) {
  ListFlags& flags = program.options().listing;
  const Flags command = program.command("list", list, "List the clusters",
                                        "Example:  hostler list --filter labels.env=dev --sort-by '~createTime'");
  command.text("--project", program.options().overrides.project, "ID", "Only those in this project");
  command.text("--location", program.options().location, "REGION", "Only those in this region");
  command.text("--provider", program.options().overrides.provider, "NAME",
               "Only those of this provider; gce with --project asks Google Cloud too");
  command.text("--filter", flags.filter, "TEXT", "Only those that fit, by the fields of Google's form");
  command.text("--sort-by", flags.sort_by, "KEYS", "name, project, location, createTime or updateTime; ~ reverses");
  command.number("--limit", flags.limit, "The first so many");
  // gcloud's users may pass it. The list comes whole.
  command.read_each("--page-size", "N", "", [](const std::string&) {});
  add_format(command);
}

void add_nodes_command(const Flags& program) {
  Options& options = program.options();
  const Flags command = add_cluster_command(
      program, "nodes", act_on_nodes, "List a cluster's machines, or drain, resume or replace some",
      "hostler nodes CLUSTER                        A dynamic node is `unprovisioned` until a job needs it.\n"
      "hostler nodes drain CLUSTER NODE...          They take no new jobs, and hostler leaves them alone.\n"
      "hostler nodes resume CLUSTER NODE...         They return once their checks pass.\n"
      "hostler nodes replace CLUSTER NODE...        They get new machines once their jobs have ended.\n"
      "hostler nodes report-faulty CLUSTER NODE...  Their physical hosts stay out, and Compute Engine is told.\n"
      "hostler nodes history CLUSTER [NODE...]      The faults, and the hosts that they count against.\n\n"
      "Example:  hostler nodes drain hello 'cpu-[0-1]' --reason 'new fans'");
  command.words("NODE", options.node_action.words, "After an action and the cluster: names, which may hold ranges");
  command.text("--reason", options.node_action.reason, "TEXT", "Why; Slurm and the events show it");
  command.text("--behavior", options.node_action.behavior, "WORD",
               "For report-faulty: performance, silent-data-corruption, unrecoverable-gpu-error or chip-error");
  command.toggle("--no-drain", options.no_drain, "For replace and report-faulty: requeue running jobs");
  add_format(command);
}

void add_history_commands(const Flags& program) {
  Options& options = program.options();
  const Flags history = add_cluster_command(program, "events", events, "Show what happened in a cluster",
                                            "Example:  hostler events hello -f");
  history.number("--limit", options.limit, "The newest so many (default 100)");
  history.toggle("-f,--follow", options.follow, "Keep printing new events");
  add_format(history);

  const Flags output =
      add_cluster_command(program, "logs", logs, "Show the output of a machine's daemons and scripts",
                          "Units: agent, startup, munged, sshd; slurmd, prolog and epilog on compute nodes;\n"
                          "steward, mariadb, slurmdbd and slurmctld on the controller.\n\n"
                          "Example:  hostler logs hello --node cpu-0 --unit startup");
  output.text("--node", options.node, "NODE", "The machine (default: the controller)");
  output.text("--unit", options.unit, "UNIT", "One daemon or script (default: all)");
  output.number("-n,--lines", options.lines, "The last so many of each (default 20)");
  add_format(output);
}

}  // namespace

void add_reading_commands(const Flags& program) {
  Options& options = program.options();
  add_list_command(program);
  add_format(add_cluster_command(program, "describe", describe, "Show a cluster's state, node sets and storage",
                                 "With --format json or yaml, the spec is included."));
  add_nodes_command(program);
  add_history_commands(program);

  const Flags explain = add_cluster_command(program, "why", why, "Explain why a job waits or a node is out of service",
                                            "Examples:  hostler why hello 42\n           hostler why hello cpu-3");
  explain.required_text("JOB-OR-NODE", options.subject, "", "A job's id or a node's name");
  add_format(explain);

  const Flags queue = add_cluster_command(program, "jobs", jobs, "List running, waiting and past jobs",
                                          "Example:  hostler jobs hello --phase past --since 7d");
  queue.text("--phase", options.jobs.phases, "LIST", "Any of running, waiting and past (default: all)");
  queue.text("--user", options.user, "NAME", "Only this user's");
  queue.text("--account", options.jobs.account, "NAME", "Only this account's");
  queue.text("--since", options.since, "TIME", "How far back past jobs go, in whole hours (default 1d)");
  queue.number("--limit", options.limit, "At most so many (default 100)");
  add_format(queue);

  const Flags costs =
      add_cluster_command(program, "usage", usage, "Show hours and money by account and user, and idle nodes' cost",
                          "A time is a date, an RFC 3339 time, or an age such as 7d.\n\n"
                          "Example:  hostler usage hello --since 2026-03-01");
  costs.text("--since", options.since, "TIME", "The start (default: the cluster's creation)");
  costs.text("--until", options.until, "TIME", "The end (default: now)");
  add_format(costs);

  const Flags check = program.command("doctor", doctor, "Check this machine, or a cluster",
                                      "Each finding comes with the command that mends it. Exits 1 if there is one.");
  check.text("CLUSTER", options.cluster, "", "Check this cluster");
  check.text("--provider", options.overrides.provider, "NAME", "With gce and --project: check that project");
  add_scope(check);
  add_format(check);
}

void add_access_commands(const Flags& program) {
  Options& options = program.options();
  const Flags shell = add_cluster_command(program, "ssh", ssh, "Log in to a cluster, or run a command there",
                                          "A command follows `--`. Its exit status is passed on.\n\n"
                                          "Example:  hostler ssh hello -- srun -N2 hostname");
  shell.text("--node", options.node, "NODE", "The machine (default: a login node)");
  shell.text("--user", options.user, "USER", "The login (default: your own)");

  const Flags entries = program.command("ssh-config", ssh_config, "Print entries for plain ssh, scp, rsync and editors",
                                        "The cluster's name then stands for its login node.\n\n"
                                        "Example:  hostler ssh-config >> ~/.ssh/config && scp job.sh hello:");
  entries.text("CLUSTER", options.cluster, "", "Only this cluster");
  add_scope(entries);
}

}  // namespace hostler::cli
