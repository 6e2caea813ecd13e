#pragma once

#include <string>
#include <string_view>

#include "base/text.h"
#include "proto/resolved.pb.h"

// Finds out what a real machine has: one script looks, and one parser reads what it printed.
namespace hostler {

struct Hardware {
  resolved::Shape shape;
  // Why the GPUs that it seems to have could not be listed, as when the driver fails or hangs. The shape then has none.
  std::string gpu_fault;
  // GPUs that jobs cannot have, though nothing is broken: "1 NVIDIA GPU is left out: there is no nvidia-smi".
  Strings warnings;
};

// For a POSIX shell, as any user. It changes nothing, reads no input, never exits the shell, and ends within a minute.
std::string_view hardware_script();

// Takes the script's lines from among any others. Throws kFailed if they are missing or cut short.
Hardware parse_hardware(std::string_view output);

// Of this machine. nvidia-smi is looked for in the system's folders, after those of `path` if there are any.
Hardware measure_hardware(const std::string& path = {});

}  // namespace hostler
