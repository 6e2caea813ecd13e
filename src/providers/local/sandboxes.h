#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "providers/local/data_centre.h"
#include "providers/local/folders.h"
#include "providers/provider.h"

namespace hostler::local {

// The holder's machines. All that is known of them is in files, so a restarted holder carries on.
class Sandboxes : public Fleet {
 public:
  Sandboxes();

  // Once for each start of the cluster: builds what all sandboxes share, and clears the last start's disks.
  static void prepare_cluster();

  void create_machine(const rpc::MachineRequest& request) override;
  void delete_machine(const std::string& name) override;
  std::vector<rpc::Machine> list_machines() override;
  std::string read_console(const std::string& name) override;
  void reboot_machine(const std::string& name) override;
  std::map<std::string, resolved::Place> foresee_places(const Strings& nodes) override;

  DataCentre& data_centre() { return centre_; }
  // Also while it reboots.
  bool runs(const std::string& name);
  // The machine stays, stopped.
  void cut_power(const std::string& name);

  // Throws kNotFound if it does not run.
  static std::string address_of(const std::string& name);

 private:
  // Keeps other threads off one machine.
  class Claim {
   public:
    Claim(Sandboxes& sandboxes, std::string name);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    Sandboxes& sandboxes_;
    std::string name_;
  };

  DataCentre centre_;
  std::mutex reservations_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::set<std::string> claimed_;
  std::set<std::string> rebooting_;
};

}  // namespace hostler::local
