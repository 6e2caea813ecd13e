#pragma once

#include <map>
#include <string>
#include <vector>

#include "proto/steward.pb.h"
#include "slurm/installation.h"
#include "spec/machines.h"
#include "steward/database.h"
#include "steward/logins.h"

namespace hostler::steward {

// The controller's daemons that its orders leave out: the one named, and those before it.
enum class Pause { kNone, kSlurmctld, kSlurmdbd, kDatabase };
bool leaves_out(Pause pause, const std::string& daemon);

// One generation of the cluster, with all that was allocated for it: the source of every machine's orders.
// It never changes, so any thread may read it.
class OrderBook {
 public:
  struct Inputs {
    resolved::Cluster cluster;
    std::map<std::string, int> machine_numbers;
    rpc::Secrets secrets;
    slurm::Installation installation;
    LoginIds login_ids;
    DatabasePrograms database = find_database_programs();
  };

  explicit OrderBook(Inputs inputs);
  OrderBook(const OrderBook&) = delete;
  OrderBook& operator=(const OrderBook&) = delete;

  const resolved::Cluster& cluster() const { return inputs_.cluster; }
  const slurm::Installation& installation() const { return inputs_.installation; }
  // The controller is first.
  const std::vector<MachineSlot>& slots() const { return slots_; }
  std::string address(const std::string& machine) const;
  const std::string& slurm_revision() const { return slurm_revision_; }
  // The revision that a machine in this slot should have.
  const std::string& revision(const MachineSlot& slot) const { return revisions_.at(slot.name); }

  // Differs whenever the orders do, and costs little.
  std::string version(const MachineSlot& slot, const rpc::MachineRecord& record, Pause pause) const;
  rpc::Orders orders(const MachineSlot& slot, const rpc::MachineRecord& record, Pause pause) const;

 private:
  // How the other machines reach the controller.
  std::string server() const;
  void add_accounts(rpc::Orders& orders, const MachineSlot& slot) const;
  void add_startup(rpc::Orders& orders, const MachineSlot& slot) const;
  void add_slurm_files(rpc::Orders& orders, const MachineSlot& slot) const;
  // Its storage, and the other machines' names.
  void add_surroundings(rpc::Orders& orders, const MachineSlot& slot) const;
  void add_controller_daemons(rpc::Orders& orders, Pause pause) const;

  Inputs inputs_;
  std::vector<MachineSlot> slots_;
  std::string hosts_;
  // A held host may leave without a new generation.
  std::string hosts_revision_;
  std::string slurm_conf_;
  std::string gres_conf_;
  // A host list. Empty where Slurm is told no topology.
  std::string nodes_in_tree_;
  std::string slurm_revision_;
  // By machine.
  std::map<std::string, std::string> revisions_;
  std::map<std::string, std::string> host_addresses_;
  rpc::Orders controller_logins_ = login_orders(cluster(), inputs_.login_ids, inputs_.secrets, true);
  rpc::Orders node_logins_ = login_orders(cluster(), inputs_.login_ids, inputs_.secrets, false);
};

}  // namespace hostler::steward
