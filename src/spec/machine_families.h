#pragma once

#include <string>
#include <string_view>

#include "proto/resolved.pb.h"

// What Compute Engine asks of each family of machine types, and the images that suit it.
namespace hostler {

inline constexpr int kLargestMtu = 8896;

struct MachineFamily {
  // How the names of its types start.
  std::string_view prefix;
  // Besides the first. Each has a network of its own.
  int extra_gvnics = 0;
  int extra_mtu = kLargestMtu;
  // Of the network that its RDMA interfaces share, as in ZONE-vpc-roce.
  std::string_view rdma_profile;
  int rdma_interfaces = 0;
};

const MachineFamily& family_of(std::string_view machine_type);
bool needs_gvnic(std::string_view machine_type);

std::string default_disk_type(std::string_view machine_type);
bool takes_disk(std::string_view machine_type, std::string_view disk_type);

// Compute Engine's name for the GPU that Slurm calls, say, "v100".
std::string accelerator_type(std::string_view gpu_type);

// One of Google's public Slurm images. The release is such as "25.05", or empty for the usual one.
std::string default_image(const resolved::MachineGroup& group, std::string_view slurm_release);
// Empty where the image's name does not tell.
std::string slurm_release_of(std::string_view image);

}  // namespace hostler
