#include "cli/flags/flags.h"

namespace hostler::cli {

void add_commands(const Flags& program) {
  add_file_commands(program);
  add_gcloud_commands(program);
  add_reading_commands(program);
  add_place_commands(program);
  add_check_command(program);
  add_access_commands(program);
  add_recovery_commands(program);
  add_delete_command(program);
  add_team_commands(program);
}

}  // namespace hostler::cli
