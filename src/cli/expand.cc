#include <fcntl.h>
#include <fmt/core.h>

#include "api/identity.h"
#include "base/error.h"
#include "cli/output.h"
#include "cli/plan_text.h"
#include "formats/blueprint/groups.h"
#include "formats/print.h"
#include "spec/resolve.h"

namespace hostler::cli {
namespace {

// In place, as a shell's ">" does: the name may be that of a device or a link.
void write_out(const std::string& path, const std::string& text) {
  try {
    write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), text);
  } catch (const Error& error) {
    throw Error(ErrorKind::kInvalid, fmt::format("--out: {}", error.what()));
  }
}

}  // namespace

int expand(const Options& options) {
  ClusterFile file = read_cluster_file(options.file, options.overrides);
  if (file.is_blueprint && !blueprint::choose_groups(file, std::nullopt, options.overrides.blueprint)) {
    throw Error(ErrorKind::kInvalid, "the chosen groups are no cluster: " + file.notes.back());
  }
  ResolveOptions how{.skip_scripts = options.skip_scripts};
  how.owner.set_login(api::cluster_login());
  const Resolution resolution = resolve(file.spec, how);
  const auto print = options.format == Format::kJson ? print_json : print_yaml;
  const std::string text = options.resolved ? print(resolution.cluster) : print(file.spec);
  if (options.out.empty()) {
    fmt::print("{}", text);
  } else {
    write_out(options.out, text);
  }
  for (const std::string& note : merge_notes(file.notes, resolution.notes)) remark(note_text(note));
  return 0;
}

}  // namespace hostler::cli
