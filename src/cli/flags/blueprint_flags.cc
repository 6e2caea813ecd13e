#include "cli/flags/flags.h"

namespace hostler::cli {
namespace {

Flags::Reader add_to(Strings& lists) {
  return [&lists](const std::string& value) { lists.push_back(value); };
}

}  // namespace

void add_group_flags(const Flags& command) {
  blueprint::Flags& flags = command.options().overrides.blueprint;
  command.read_each("--only", "GROUPS", "Blueprints: leave all other groups as they are", add_to(flags.only));
  command.read_each("--skip", "GROUPS", "Blueprints: leave these groups as they are", add_to(flags.skip));
}

void add_blueprint_flags(const Flags& command) {
  Overrides& overrides = command.options().overrides;
  blueprint::Flags& flags = overrides.blueprint;
  command.toggle("--ignore-unsupported", overrides.ignore_unsupported,
                 "Go on without what hostler cannot do, and list it");
  command.toggle("-v,--verbose", overrides.verbose,
                 "Say what becomes of each setting of a blueprint or a Deployment Manager file");
  command.text("-d,--deployment-file", flags.deployment_file, "FILE",
               "Blueprints: variables that win over the blueprint's");
  command.read_each("--vars", "NAME=VALUE,...", "Blueprints: variables that win over both files'", add_to(flags.vars));
  add_group_flags(command);
  command.read(
      "-l,--validation-level", "LEVEL", "Blueprints: ERROR (the default), WARNING or IGNORE",
      [&flags](const std::string& value) { flags.validation_level = blueprint::parse_validation_level(value); });
  command.read_each("--skip-validators", "NAMES", "Blueprints: do not run these validators",
                    add_to(flags.skip_validators));
  command.read_each("--backend-config", "NAME=VALUE,...", "Blueprints: accepted; hostler keeps its own state",
                    add_to(flags.backend_config));
  command.toggle("--add-creator-label", flags.add_creator_label,
                 "Blueprints: add your login as the label ghpc_creator");
}

void add_blueprint_deploy_flags(const Flags& command) {
  blueprint::Flags& flags = command.options().overrides.blueprint;
  command.toggle("-w,--overwrite-deployment", flags.overwrite, "Blueprints: change a deployment that exists");
  command.toggle("--force", flags.force, "Blueprints: as -w, and delete what a dropped group made");
  command.text("-o,--out", flags.out, "FOLDER", "Blueprints: accepted; no deployment folder is written");
}

}  // namespace hostler::cli
