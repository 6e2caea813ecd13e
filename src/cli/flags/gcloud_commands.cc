#include <fmt/core.h>

#include <array>

#include "cli/flags/flags.h"

namespace hostler::cli {
namespace {

// Something that create gives, and that update adds and perhaps removes.
struct Part {
  std::string_view create;
  std::string_view add;
  std::string_view remove;
  std::string_view noun;
  std::string_view keys;
  std::string_view removed_by;
};

// A second name is the older one.
constexpr std::array<Part, 18> kParts{{
    {"--labels", "--add-labels", "--remove-labels", "Labels", "KEY=VALUE,...", "key"},
    {"--create-filestores", "--add-new-filestore-instances", "", "New Filestore",
     "id, name (locations/ZONE/instances/NAME), tier,\ncapacityGb, fileshare; protocol, description"},
    {"--filestores", "--add-filestore-instances", "--remove-filestore-instances", "Filestore", "id, name",
     "name or id"},
    {"--create-lustres", "--add-new-lustre-instances", "", "New Lustre",
     "id, name (locations/ZONE/instances/NAME), capacityGb,\nfilesystem; perUnitStorageThroughput, description"},
    {"--lustres", "--add-lustre-instances", "--remove-lustre-instances", "Lustre", "id, name", "name or id"},
    {"--create-buckets", "--add-new-storage-buckets", "", "New buckets",
     "id, name; storageClass or enableAutoclass, enableHNS"},
    {"--buckets", "--add-storage-buckets", "--remove-storage-buckets", "Buckets", "id, name", "name or id"},
    {"--nfs", "--add-nfs", "--remove-nfs", "NFS exports", "id, serverIpAddress, remoteMount; mountOptions", "id"},
    {"--on-demand-instances", "--add-on-demand-instances", "--remove-on-demand-instances", "On-demand machines",
     "id, zone, machineType", "id"},
    {"--spot-instances", "--add-spot-instances", "--remove-spot-instances", "Spot machines",
     "id, zone, machineType; terminationAction", "id"},
    {"--flex-start-instances,--dws-flex-instances", "--add-flex-start-instances,--add-dws-flex-instances",
     "--remove-flex-start-instances,--remove-dws-flex-instances", "Flex-start machines",
     "id, zone, machineType, maxDuration", "id"},
    {"--reserved-instances", "--add-reserved-instances", "--remove-reserved-instances", "Reserved machines",
     "id, reservation (zones/ZONE/reservations/NAME);\nmachineType", "id"},
    {"--slurm-node-sets", "--add-slurm-node-sets", "--remove-slurm-node-sets", "Node sets",
     "id, computeId; staticNodeCount, maxDynamicNodeCount,\nstartupScript, bootDisk, labels, storageConfigs, config",
     "id"},
    {"--slurm-partitions", "--add-slurm-partitions", "--remove-slurm-partitions", "Partitions",
     "id, nodeSetIds=[ID,...]; config", "id"},
    {"--slurm-prolog-scripts", "--add-slurm-prolog-scripts", "--remove-slurm-prolog-scripts", "Prologs",
     "scripts that run as root before each job", "text"},
    {"--slurm-epilog-scripts", "--add-slurm-epilog-scripts", "--remove-slurm-epilog-scripts", "Epilogs",
     "scripts that run as root after each job", "text"},
    {"--slurm-task-prolog-scripts", "--add-slurm-task-prolog-scripts", "--remove-slurm-task-prolog-scripts",
     "Task prologs", "scripts that run as the user before each task", "text"},
    {"--slurm-task-epilog-scripts", "--add-slurm-task-epilog-scripts", "--remove-slurm-task-epilog-scripts",
     "Task epilogs", "scripts that run as the user after each task", "text"},
}};

constexpr std::string_view kSyntax =
    "KEYS is k=v,k=v, with {...} and [...] for what is nested, or JSON, or a .json or .yaml file.\n"
    "The keys after a semicolon are optional. The flags of resources, node sets and partitions repeat.\n";

// Collects gcloud's flags as they are typed.
class GcloudFlags {
 public:
  explicit GcloudFlags(const Flags& command) : command_(command), given_(command.options().gcloud) {}

  void once(const std::string& name, const std::string& kind, const std::string& help) const {
    command_.read(name, kind, help, reader(name));
  }
  void repeated(std::string_view names, const std::string& kind, const std::string& help) const {
    command_.read_each(std::string(names), kind, help, reader(names.substr(0, names.find(','))));
  }
  void toggle(const std::string& name, const std::string& help) const {
    command_.toggle(name, given_.switches[name], help);
  }

  void part(std::string_view names, const Part& part) const {
    repeated(names, part.removed_by == "text" ? "LIST" : "KEYS", fmt::format("{}: {}", part.noun, part.keys));
  }

 private:
  Flags::Reader reader(std::string_view name) const {
    return
        [&given = given_, flag = std::string(name)](const std::string& value) { given.values[flag].push_back(value); };
  }

  const Flags& command_;
  gcloud::GivenFlags& given_;
};

void add_request_flags(const Flags& command) {
  command.text("--provider", command.options().overrides.provider, "NAME", "Where it runs: local (the default) or gce");
  command.toggle("--dry-run", command.options().dry_run, "Show the plan and change nothing");
  add_waiting(command);
}

void add_create(const Flags& program) {
  const Flags command =
      add_cluster_command(program, "create", create, "Create a cluster from gcloud's flags or a template",
                          fmt::format("{}With a template, other flags replace its parts. It does not ask.\n\n"
                                      "Example:  hostler create lab --reference-architecture a3-ultra",
                                      kSyntax));
  add_request_flags(command);
  const GcloudFlags flags(command);
  flags.once("--reference-architecture", "NAME", "Start from one of `hostler templates`");
  flags.toggle("--quickstart-cluster", "Start from the template quickstart");
  flags.once("--config", "JSON|FILE", "The whole cluster in Google's form, in place of the flags below");
  flags.once("--description", "TEXT", "What the cluster is for");
  flags.once("--create-network", "KEYS", "A new network: name; description");
  flags.once("--network", "NAME", "An existing network");
  flags.once("--subnet", "NAME", "Its subnet, as regions/REGION/subnetworks/NAME");
  flags.once("--network-project", "ID", "Its project, if that is another");
  flags.once("--slurm-login-node", "KEYS",
             "Login nodes: machineType, zone; count, startupScript, bootDisk,\nlabels, storageConfigs, enableOsLogin, "
             "enablePublicIps");
  for (const Part& part : kParts) flags.part(part.create, part);
  flags.once("--slurm-default-partition", "ID", "Needed with two or more partitions");
  flags.repeated("--slurm-config", "KEYS", "Settings of slurm.conf");
  flags.once("--slurm-conf-file", "FILE", "The same, from a file in Slurm's own form");
  flags.toggle("--slurm-disable-health-check-program", "No rounds of health checks; those before jobs stay");
  flags.once("--controller-version", "RELEASE", "The Slurm release to ask for: 25.05 or 26.05");
  flags.repeated("--managed-instance-groups", "KEYS", "");
}

void add_update(const Flags& program) {
  const Flags command =
      add_cluster_command(program, "update", update, "Change a cluster with gcloud's flags",
                          fmt::format("{}Asks only if the change ends jobs or deletes data.\n\n"
                                      "Example:  hostler update lab --update-slurm-node-sets id=cpu,staticNodeCount=4",
                                      kSyntax));
  add_request_flags(command);
  command.toggle("--no-drain", command.options().no_drain, "Do not wait for jobs on nodes that go or are rebuilt");
  command.toggle("--ignore-windows", command.options().ignore_windows, "Do not wait for a maintenance window");
  const GcloudFlags flags(command);
  flags.once("--config", "JSON|FILE", "Part of a cluster in Google's form, in place of the flags below");
  flags.once("--update-mask", "LIST", "The fields to take from --config");
  flags.once("--description", "TEXT", "What the cluster is for");
  flags.repeated("--update-slurm-node-sets", "KEYS", "A node set's id, and the keys to change");
  flags.repeated("--update-slurm-partitions", "KEYS", "A partition's id, and the keys to change");
  flags.once("--update-slurm-login-node", "KEYS", "The keys to change, such as count, startupScript or bootDisk");
  for (const Part& part : kParts) {
    flags.part(part.add, part);
    if (!part.remove.empty()) flags.repeated(part.remove, "LIST", fmt::format("{}, by {}", part.noun, part.removed_by));
  }
  flags.once("--slurm-default-partition", "ID", "The partition of jobs that name none");
  flags.repeated("--update-slurm-config", "KEYS", "Settings of slurm.conf; an empty value removes one");
  flags.once("--slurm-conf-file", "FILE", "Replace all settings with those of this slurm.conf");
  flags.toggle("--update-slurm-disable-health-check-program", "No rounds of health checks; those before jobs stay");
  flags.toggle("--no-update-slurm-disable-health-check-program", "Undo that");
  for (const char* verb : {"add", "update", "remove"})
    flags.repeated(fmt::format("--{}-managed-instance-groups", verb), "KEYS", "");
}

}  // namespace

void add_gcloud_commands(const Flags& program) {
  add_create(program);
  add_update(program);
  const Flags command =
      program.command("templates", templates, "List the reference architectures, or print one as a file",
                      "Example:  hostler templates a3-ultra > cluster.yaml");
  command.text("NAME", program.options().subject, "", "The template to print");
  add_scope(command);
  add_format(command);
}

}  // namespace hostler::cli
