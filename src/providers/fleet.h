#pragma once

#include <memory>
#include <string>
#include <vector>

#include "proto/machine.pb.h"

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

// For the steward, on the controller.
std::unique_ptr<Fleet> make_fleet();

// The address of a cluster's machine, by the number that the steward gave it. The controller's is 0.
std::string machine_address(int number);

}  // namespace hostler
