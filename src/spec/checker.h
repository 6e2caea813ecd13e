#pragma once

#include <google/protobuf/duration.pb.h>
#include <google/protobuf/map.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/text.h"
#include "proto/model.pb.h"
#include "proto/resolved.pb.h"
#include "spec/faults.h"

// What the parts of validate() share.
namespace hostler {

using Ids = std::set<std::string>;

// Collects faults. A check that returns a bool says whether the value passed.
class Checker {
 public:
  void fault(std::string path, std::string message) { faults_.push_back({std::move(path), std::move(message)}); }
  Faults take_faults() { return std::move(faults_); }

  bool required(const std::string& path, bool present);
  bool in_range(const std::string& path, int64_t value, int64_t least, int64_t most);
  void duration(const std::string& path, const google::protobuf::Duration& value, int64_t least, int64_t most);
  void script(const std::string& path, const std::string& text);
  // A required name that becomes part of a host's or a folder's.
  bool label(const std::string& path, const std::string& name);
  void resource_name(const std::string& path, const std::string& name);
  void optional_resource_name(const std::string& path, const std::string& name);
  // A required id that is one of `ids`, which are those of the things called `noun`.
  bool reference(const std::string& path, const std::string& id, const Ids& ids, std::string_view noun);
  // Unless it is empty.
  void one_of(const std::string& path, const std::string& value, const Strings& choices);
  std::optional<resolved::Shape> machine_type(const std::string& path, const std::string& name);
  // For every provider but the local one.
  void refuse_host_type() { refuses_host_type_ = true; }

 private:
  Faults faults_;
  bool refuses_host_type_ = false;
};

std::string element(std::string_view path, int index);
std::string element(std::string_view path, std::string_view key);

// In order, which a protobuf map is not.
template <typename Value>
Ids keys_of(const google::protobuf::Map<std::string, Value>& map) {
  Ids keys;
  for (const auto& entry : map) keys.insert(entry.first);
  return keys;
}

// Networks, storage, compute and local.reservations.
void check_resources(const model::Cluster& spec, Checker& check);
// Every node set's ways to get machines.
void check_capacity_lists(const model::Cluster& spec, Checker& check);
// Every group's storageConfigs, and local.mounts.
void check_mounts(const model::Cluster& spec, Checker& check);
// The fields of Google's beta and alpha APIs.
void check_beta_fields(const model::Cluster& spec, Checker& check);
// healthChecks, of the cluster and of each node set.
void check_health(const model::Cluster& spec, Checker& check);
bool covers_system_folder(const std::string& point);
// Empty if a file system can be mounted there.
std::string mount_point_fault(const std::string& point);
// Runners, local SSDs, instance options, placement, shapes and images.
void check_setup(const model::Cluster& spec, Checker& check);
// Subnetworks, firewall rules, the options of storage, and service accounts.
void check_infrastructure(const model::Cluster& spec, Checker& check);
// Users, accounts, QOS, prices, and whom each partition admits.
void check_accounting(const model::Cluster& spec, Checker& check);

}  // namespace hostler
