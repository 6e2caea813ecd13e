#pragma once

#include <vector>

#include "providers/gce/project.h"
#include "providers/gce/storage.h"

// What is in a project, of the kinds that clusters make.
namespace hostler::gce {

// In the order of deletion: a kind uses only those after it.
enum class Kind {
  kGroup,
  kInstance,
  kTemplate,
  kDisk,
  kImage,
  kFilestore,
  kLustre,
  kBucket,
  kFirewall,
  kRouter,
  kAccount,
  kPolicy,
  kAddress,
  kSubnetwork,
  kNetwork
};

struct Resource {
  Kind kind;
  Address address;
  Json json;

  std::string name() const;
  // "Filestore home"
  std::string title() const;
  const std::string& role() const { return json["labels"][kRoleLabel].text(); }
  bool holds_files() const;
  bool is_protected() const;
  // Of what belongs to one. Filestore may give only its last part.
  std::string network_name() const;
};

std::string_view noun_of(Kind kind);

struct Inventory {
  std::vector<Resource> resources;
  // The kinds that the caller may not list, with the cause. A disabled API holds nothing, and is not among them.
  std::map<Kind, std::string> unseen;
};

// With or without a mark. `only` narrows the lists of instances and disks, which can be long.
Inventory take_inventory(Project& project, const Mark* only = nullptr);

// All that the director makes for the cluster, without the json. The steward makes the rest.
std::vector<Resource> planned_resources(Project& project);

// "2 instances", "1 network"
Strings count_by_kind(const std::vector<Resource>& resources);

}  // namespace hostler::gce
