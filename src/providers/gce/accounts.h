#pragma once

#include "base/parallel.h"
#include "providers/gce/project.h"

// A cluster's service accounts, and what they may do.
namespace hostler::gce {

std::string account_path(const std::string& project, const std::string& email);

// These return whether the policy has changed. Conditional bindings are left as they are.
bool add_binding(Json& policy, const std::string& role, const std::string& member);
bool remove_members(Json& policy, const Strings& members);

void make_accounts(Project& project, const Report& report);
// In the project; on the accounts and the Shared VPC subnetworks that the controller gives to machines.
void grant_roles(Project& project, const Report& report);
// To the accounts of all the cluster's machines or, on an existing bucket, to those that the cluster made.
void grant_on_bucket(Project& project, const std::string& bucket, const std::string& role, bool existing,
                     const Report& report);
void grant_to(Project& project, const std::string& bucket, const std::string& role, const Strings& members,
              const Report& report);

// In the project, and on each existing thing where they were given one.
void revoke_roles(Project& project, const Strings& emails, const Report& report);
// Each takes the roles on an existing thing that the file no longer uses.
Tasks revocations_due(Project& project, const Report& report);

}  // namespace hostler::gce
