#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/blueprint/module.h"
#include "formats/blueprint/modules/startup.h"
#include "proto/model.pb.h"

namespace hostler::blueprint {

// The cluster so far, and what the readers know of each other's outputs.
struct Draft {
  explicit Draft(const Deployment& whole) : deployment(whole) {}

  bool is_local() const;
  // For what goes into the model, but means something only in a cloud. `what` is a plural: "boot disks".
  const Setting& cloud_only(const Setting& setting, const std::string& what) const;
  // The same for all of a module's settings.
  void cloud_only(const Module& module, const std::string& what) const;

  const Deployment& deployment;
  model::Cluster cluster;

  // Ids of networkResources, by each name that a network or one of its subnetworks goes by.
  std::map<std::string, std::string> networks;
  std::map<std::string, std::string> subnetworks;
  // Ids of storageResources, by server_ip and remote_mount.
  std::map<std::pair<std::string, std::string>, std::string> storage;

  // What startup-script and file-system modules hand on, at the index that their outputs name.
  std::vector<Startup> startups;
  std::vector<Module> startup_modules;
  // The ids of those that a machine of the cluster runs.
  std::set<std::string> startups_run;

  // These wait for the controller, which says which of them belong to the cluster.
  struct Member {
    std::string name;
    Module module;
    bool joined = false;
  };
  std::vector<Member> node_sets;
  std::vector<Member> partitions;
  std::vector<Member> logins;
  bool has_controller = false;
};

// Once every module is read.
model::Cluster finish(Draft& draft);

}  // namespace hostler::blueprint
