#pragma once

#include "providers/gce/inventory.h"

namespace hostler::gce {

// Deletes all that bears the cluster's mark, the controller first, until the lists stay empty. Returns notes on what
// was kept. Throws, naming the cause, if something cannot go; all else has gone by then.
Strings tear_down(Project& project, bool keep_storage, const Report& report);

// What the director made for an earlier version of the file, apart from storage.
std::vector<Resource> surplus_resources(Project& project);
// One try. Returns why each of those that are left could not go.
Strings delete_resources(Project& project, const std::vector<Resource>& resources, const Report& report);

}  // namespace hostler::gce
