#pragma once

#include "base/error.h"
#include "providers/fleet.h"

namespace hostler::hosts {

// The steward reaches hosts through their agents alone. The director installs and releases them.
class HostFleet : public Fleet {
 public:
  void create_machine(const rpc::MachineRequest& request) override {
    throw Error(ErrorKind::kInvalid, request.name() + " is an existing machine, which nobody makes");
  }
  void delete_machine(const std::string& /*name*/) override {}
  std::vector<rpc::Machine> list_machines() override { return {}; }
  std::string read_console(const std::string& name) override {
    return "The agent on " + name + " does not answer. Its logs are in /var/log/hostler there.";
  }
};

}  // namespace hostler::hosts
