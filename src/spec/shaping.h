#pragma once

#include "proto/resolved.pb.h"
#include "proto/setup.pb.h"

// A machine type's shape, as the file changes it. What cannot be had is thrown as kInvalid.
namespace hostler {

// With fewer threads or cores.
resolved::Shape with_options(resolved::Shape shape, const model::InstanceOptions& options);

// Figures that are left out are chosen so that the count of CPUs stays.
resolved::Shape with_figures(resolved::Shape shape, const model::NodeShape& figures);

}  // namespace hostler
