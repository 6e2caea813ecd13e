#pragma once

#include <string>

#include "formats/blueprint/modules/instance.h"

// How the controller's reader adds the modules that reach it.
namespace hostler::blueprint {

void add_node_set(const Draft::Member& member, Duties duties, Draft& draft);
// After the node sets, whose times it sets.
void add_partition(const Draft::Member& member, Draft& draft);
void add_login_nodes(const Draft::Member& member, const Duties& duties, Draft& draft);

// The controller's cloud_parameters and templates, as Slurm settings.
void read_slurm_settings(const Module& controller, Draft& draft);

// Refuses a name that another of the members has.
void enrol(const std::string& name, const Module& module, std::vector<Draft::Member>& members);

}  // namespace hostler::blueprint
