#pragma once

#include "proto/console.pb.h"
#include "spec/scope.h"

// What the console's form starts from, and what it is told about its content. Pure.
namespace hostler::api {

TemplateList template_list();
MachineTypeList machine_type_list();

// The scope's project and location go into the names of the template's resources.
Draft draft_of_template(const std::string& name, const ClusterRef& scope);
// What is wrong with the cluster is in the result, and not thrown.
Draft draft_of(const DraftRequest& request);

}  // namespace hostler::api
