#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "proto/resolved.pb.h"

// Reads what NVIDIA's driver says of a machine's GPUs.
namespace hostler::nvidia {

struct Listings {
  // The lines of `nvidia-smi -q`, `nvidia-smi -L` and /proc/driver/nvidia-caps/mig-minors.
  Strings details;
  Strings list;
  Strings mig_minors;
};

struct Inventory {
  // By minor number. A GPU in MIG mode is its instances.
  std::vector<resolved::Gpu> gpus;
  Strings warnings;
};

// Throws kFailed if the listings do not tell every GPU's type and devices.
Inventory read_inventory(const Listings& listings);

// The type that jobs ask for: "Tesla P100-PCIE-16GB" is p100, and "NVIDIA GeForce RTX 4090" is rtx_4090.
// It is one word of small letters, digits and underscores, and starts with a letter.
std::string short_type(std::string_view product);

}  // namespace hostler::nvidia
