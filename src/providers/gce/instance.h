#pragma once

#include <string>

#include "proto/resolved.pb.h"
#include "providers/gce/json.h"

// What Compute Engine is asked for when a machine is made. Pure, and without any secret.
namespace hostler::gce {

struct InstanceRecipe {
  const resolved::Cluster& cluster;
  const resolved::MachineGroup& group;
  // For the mark's role label. A "controller" also gets the state disk.
  std::string role;
  std::string startup_script;
  // Left empty, it is on demand.
  resolved::Offer offer;
  // The offer's reservation is dense or for a calendar's window, and takes no other machines than those bound to it.
  bool bound_to_reservation = false;
  // A placement policy's name.
  std::string policy;
  // For the references in the metadata. Where it is empty, the controller's name stands for it.
  std::string controller_address;
};

// InstanceProperties, as bulkInsert and templates take them.
Json instance_properties(const InstanceRecipe& recipe);

// The body of instances.insert. `index` chooses among the group's static addresses.
Json instance_body(const InstanceRecipe& recipe, const std::string& name, const std::string& zone, int index = 0);

// Whether its machines have addresses or disk names of their own, which bulkInsert cannot give.
bool made_one_by_one(const resolved::MachineGroup& group);

}  // namespace hostler::gce
