#pragma once

#include <vector>

#include "providers/gce/project.h"

// What a project must allow before money is spent in it. Nothing here changes anything.
namespace hostler::gce {

struct Check {
  // Such as "quota".
  std::string kind;
  // What it looks at. With the kind, it tells one check from another.
  std::string subject;
  // Throws the fault, with its remedy. What it returns are warnings.
  std::function<Strings()> look;
};

struct Verdict {
  std::string kind;
  std::string subject;
  std::optional<Error> fault;
  Strings warnings;
};

// All at the same time. Throws if there are no credentials.
std::vector<Verdict> run_checks(Project& project, const std::vector<Check>& checks);

// APIs and permissions. For a cluster without machines: those that every cluster needs.
std::vector<Check> access_checks(Project& project);
// Machine types, reservations, images, and the networks and storage that must exist.
std::vector<Check> resource_checks(Project& project);
// For what the cluster needs beyond what it had `before`, if anything.
std::vector<Check> quota_checks(Project& project, const resolved::Cluster* before);
// Neither the cluster's name nor that of anything it makes is in use by another.
Check name_check(Project& project);

Json read_reservation(Client& client, const std::string& reservation);
std::string machine_type_of(const Json& reservation);

}  // namespace hostler::gce
