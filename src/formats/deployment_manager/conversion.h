#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "formats/blueprint/account.h"
#include "proto/model.pb.h"

// What the parts of the Deployment Manager reader share. A key means the same in every generation that has it, and
// some files are between two generations, so nothing asks which one a file is of.
namespace hostler::deployment_manager {

using blueprint::Setting;
using Mounts = google::protobuf::RepeatedPtrField<model::StorageConfig>;

inline constexpr const char* kDefaultMachineType = "n1-standard-2";

struct Conversion {
  Setting properties;
  blueprint::Account& account;
  model::Cluster cluster;
  std::set<std::string> old_images;

  Setting operator[](const std::string& key) const { return properties[key]; }
  // The first of several spellings that is given. A second is reported as one that nobody reads.
  Setting either(const std::string& key, const std::string& other) const;
  // Says that the setting has no effect, if the provider is local.
  Setting in_cloud(const Setting& setting, const std::string& why) const;
};

// The settings of one kind of machine. Each `path` is that of the message that is filled.
void read_boot_disk(Conversion& file, const Setting& type, const Setting& size, const Setting& image,
                    const std::string& path, const std::function<model::BootDisk*()>& disk);
void read_labels(const Conversion& file, const Setting& labels,
                 google::protobuf::Map<std::string, std::string>& target);
// `role` is "controller", "login" or "compute".
void read_identity(const Conversion& file, const std::string& role,
                   const std::function<model::ServiceAccount*()>& account);
std::optional<bool> read_public_ips(const Conversion& file, const std::string& key, const std::string& other);

// Adds the entries' storage to the cluster. A mount replaces an earlier one at the same folder.
void read_mounts(Conversion& file, const Setting& entries, const std::string& path, Mounts& mounts);

// In this order: each adds to what those before it made.
void read_network(Conversion& file);
void read_controller_and_login(Conversion& file);
// Returns the mounts that every machine has.
Mounts read_storage(Conversion& file);
void read_partitions(Conversion& file, const Mounts& everywhere);

// Lower-case letters and digits with single hyphens between them, starting with a letter.
std::string as_id(const std::string& text, const std::string& fallback);

}  // namespace hostler::deployment_manager
