#pragma once

#include <string>
#include <string_view>

#include "proto/resolved.pb.h"

// What Compute Engine's machine types are made of. A name that means nothing is thrown as kInvalid.
namespace hostler {

// On the local provider: the machine that the cluster runs on. Its shape is empty until the provider's survey.
inline constexpr const char* kHostType = "host";

// In lower case, and without a leading "zones/Z/machineTypes/".
std::string bare_machine_type(std::string_view machine_type);

resolved::Shape shape_of(std::string_view machine_type);

// The shape with the GPUs of "TYPE" or "TYPE:COUNT".
resolved::Shape with_gpus(resolved::Shape shape, std::string_view gpus);

// Throws kInvalid for the type host, whose shape no file can change.
void require_catalogued(const resolved::Shape& shape);

}  // namespace hostler
