#include "api/identity.h"
#include "cli/output.h"
#include "spec/resolve.h"

namespace hostler::cli {

int expand(const Options& options) {
  const ClusterFile file = read_cluster_file(options.file, options.overrides);
  ResolveOptions how{.skip_scripts = options.skip_scripts};
  how.owner.set_login(api::cluster_login());
  const Resolution resolution = resolve(file.spec, how);
  const Format format = options.format == Format::kTable ? Format::kYaml : options.format;
  if (options.resolved) {
    print_structured(resolution.cluster, format);
  } else {
    print_structured(file.spec, format);
  }
  for (const Strings* notes : {&file.notes, &resolution.notes}) {
    for (const std::string& note : *notes) remark("Note: " + note);
  }
  return 0;
}

}  // namespace hostler::cli
