#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "proto/resolved.pb.h"

namespace hostler {

struct MachineType {
  // "n2-standard" and "8". The size is empty for a name such as "e2-micro".
  std::string series;
  std::string size;
  resolved::Shape shape;

  std::string name() const { return size.empty() ? series : series + "-" + size; }
};

// Every predefined type, each series from small to large.
const std::vector<MachineType>& machine_catalogue();

// The sockets, threads, architecture and GPUs that so many vCPUs come with in a known family.
resolved::Shape family_shape(std::string_view family, int cpus, int memory_mib);

}  // namespace hostler
