#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/text.h"
#include "proto/api.pb.h"
#include "proto/machine.pb.h"
#include "proto/resolved.pb.h"

namespace hostler {

// One cluster's machines: the part of a provider that the steward gets.
// Every method is safe to repeat, and to call from several threads for different machines.
class Fleet {
 public:
  virtual ~Fleet() = default;

  // A running machine of this name is left as it is; a stopped one is replaced.
  virtual void create_machine(const rpc::MachineRequest& request) = 0;
  // Deleting one that is not there succeeds.
  virtual void delete_machine(const std::string& name) = 0;
  // Half-made and stopped ones too.
  virtual std::vector<rpc::Machine> list_machines() = 0;
  // The last lines that the machine's agent printed, for when it cannot be asked.
  virtual std::string read_console(const std::string& name) = 0;
};

// Everything that one cluster has at a provider. A provider knows nothing of Slurm.
class Provider : public Fleet {
 public:
  virtual void create_network() = 0;
  virtual void create_storage(const resolved::Storage& storage) = 0;
  virtual void delete_storage(const resolved::Storage& storage) = 0;
  // Where users find the data.
  virtual std::string storage_location(const resolved::Storage& storage) = 0;

  virtual Fd connect(const std::string& machine, uint16_t port) = 0;
  // A Unix socket on this machine that leads to the steward.
  virtual fs::path steward_socket() = 0;

  // Stops the steward, then removes all that the cluster made. Returns notes on the storage kept.
  virtual Strings destroy(bool keep_storage) = 0;
};

struct ProviderSite {
  // The director's state folder.
  fs::path home;
  // The hostler binary to deliver.
  fs::path program;
};

api::Finding make_finding(const std::string& check, bool ok, const std::string& message,
                          const std::string& remedy = {});

// For the director.
std::unique_ptr<Provider> make_provider(const resolved::Cluster& cluster, const ProviderSite& site);
// What the director's machine has and lacks for the cluster's provider. Without a cluster: for the default one, in
// depth.
std::vector<api::Finding> check_provider(const resolved::Cluster* cluster, const ProviderSite& site);
// For the steward, on the controller.
std::unique_ptr<Fleet> make_fleet();

// The address of a cluster's machine, by the number that the steward gave it. The controller's is 0.
std::string machine_address(int number);

}  // namespace hostler
