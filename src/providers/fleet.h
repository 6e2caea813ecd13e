#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "proto/machine.pb.h"

namespace hostler {

// By machine. kNoCapacity and kQuota say that it was not made; after kTransient it may have been.
using Failures = std::map<std::string, Error>;

// Whatever `work` throws becomes the failure of those machines that have none yet.
void note_failure(Failures& failures, const Strings& names, const std::function<void()>& work);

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
  // It keeps its disk and its credentials. Returns once the old boot has ended. Throws kInvalid where it cannot be
  // done.
  virtual void reboot_machine(const std::string& name);
  // Tells the provider that the machine's physical host is bad. `behavior` is one of Compute Engine's words.
  virtual void report_faulty(const std::string& name, const std::string& behavior, const std::string& description);
  // Where these compute nodes are or will be, as far as the provider knows before it makes them.
  virtual std::map<std::string, resolved::Place> foresee_places(const Strings& /*nodes*/) { return {}; }

  // The rest is for providers that are far away. The steward calls this first, and for each new generation.
  // `expected` are the machines that it knows to have been made, which a list that lags must not lose.
  virtual void take_up(const std::shared_ptr<const resolved::Cluster>& /*cluster*/, const Strings& /*expected*/) {}

  // Until then, list_machines() may lack those that an earlier steward made.
  virtual bool has_listed() { return true; }

  // The most machines that the next two take at once. The requests of one call have the same group and offer.
  virtual size_t batch_size() const { return 1; }
  virtual Failures create_machines(const std::vector<rpc::MachineRequest>& requests);
  virtual Failures delete_machines(const Strings& names);

  // A request has no credentials then, and hand_over() brings them.
  virtual bool hands_over_later() const { return false; }
  // False while the machine is not ready for them. Throws kFailed if it never will be.
  virtual bool hand_over(const std::string& /*name*/, const std::function<std::string()>& /*credentials*/) {
    return true;
  }
  // Has the machine install the cluster's present program.
  virtual void renew_program(const std::string& /*name*/, const std::string& /*architecture*/) {}
};

// For the steward, on the controller.
std::unique_ptr<Fleet> make_fleet();

// The address of a cluster's machine, by the number that the steward gave it. The controller's is 0.
std::string machine_address(int number);

}  // namespace hostler
