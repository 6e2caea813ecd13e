#include "spec/shaping.h"

#include <fmt/core.h>

#include "base/error.h"
#include "spec/machine_types.h"

namespace hostler {

resolved::Shape with_options(resolved::Shape shape, const model::InstanceOptions& options) {
  if (options.threads_per_core() == 0 && options.visible_core_count() == 0) return shape;
  require_catalogued(shape);
  const int all_cores = shape.cpus() / shape.threads_per_core();
  if (options.visible_core_count() > all_cores) {
    throw Error(ErrorKind::kInvalid, fmt::format("visibleCoreCount is {}, and the machine type has {} cores",
                                                 options.visible_core_count(), all_cores));
  }
  const int cores = options.visible_core_count() > 0 ? options.visible_core_count() : all_cores;
  if (options.threads_per_core() == 1) shape.set_threads_per_core(1);
  if (cores % shape.sockets() != 0) shape.set_sockets(1);
  shape.set_cpus(cores * shape.threads_per_core());
  return shape;
}

resolved::Shape with_figures(resolved::Shape shape, const model::NodeShape& figures) {
  constexpr int64_t kMostCpus = 4096;
  if (figures.ByteSizeLong() == 0) return shape;
  require_catalogued(shape);
  const int64_t threads = figures.threads_per_core() > 0 ? figures.threads_per_core() : shape.threads_per_core();
  int64_t sockets = figures.sockets();
  int64_t cores = figures.cores_per_socket();
  if (sockets <= 0) sockets = cores > 0 ? shape.cpus() / (cores * threads) : shape.sockets();
  if (cores <= 0) cores = shape.cpus() / (sockets * threads);
  if (std::max({sockets, cores, threads}) > kMostCpus || sockets * cores * threads > kMostCpus) {
    throw Error(ErrorKind::kInvalid, fmt::format("makes more than {} CPUs", kMostCpus));
  }
  const bool complete = figures.sockets() > 0 && figures.cores_per_socket() > 0;
  if (!complete && sockets * cores * threads != shape.cpus()) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("does not divide the machine's {} CPUs evenly; give both the sockets and their cores",
                            shape.cpus()));
  }
  if (figures.real_memory_mib() > shape.memory_mib()) {
    throw Error(ErrorKind::kInvalid, fmt::format("asks for {} MiB of memory, and the machine type has {}",
                                                 figures.real_memory_mib(), shape.memory_mib()));
  }
  shape.set_cpus(static_cast<int>(sockets * cores * threads));
  shape.set_sockets(static_cast<int>(sockets));
  shape.set_threads_per_core(static_cast<int>(threads));
  shape.set_real_memory_mib(figures.real_memory_mib());
  return shape;
}

}  // namespace hostler
