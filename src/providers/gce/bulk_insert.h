#pragma once

#include <map>
#include <string>

#include "providers/fleet.h"
#include "providers/gce/client.h"
#include "providers/gce/instance.h"

namespace hostler::gce {

inline constexpr size_t kMostInBulk = 5000;

// In the offer's zone or, where the group's placement allows others, in its region.
Call bulk_insert_call(const InstanceRecipe& recipe, const Strings& names);

struct BulkOutcome {
  // The zone of each that was made.
  std::map<std::string, std::string> made;
  // Of all the others. kTransient where it cannot be told whether one was made.
  Failures failures;
};

// `operation` has ended. Even one without an error can be short, and then `of_each` is asked for the operations of its
// single instances.
BulkOutcome bulk_outcome(const Json& operation, const Strings& names,
                         const std::function<Json::Items(const std::string& zone)>& of_each);

BulkOutcome bulk_insert(Client& client, const InstanceRecipe& recipe, const Strings& names);

}  // namespace hostler::gce
