#pragma once

#include "net/remote_shell.h"
#include "providers/gce/project.h"
#include "providers/provider.h"

namespace hostler::gce {

// The director's, for the cluster.
fs::path folder_of(const resolved::Cluster& cluster, const ProviderSite& site);
// Of a cluster that is known by its marks alone.
std::string find_controllers_zone(Project& project);
bool has_public_address(const resolved::MachineGroup& group);

// A cluster's controller, and the director's way to it: by its public address, or else through gcloud's IAP tunnel.
class Controller {
 public:
  // The folder keeps the link's key, and what is known of the instance.
  Controller(Project& project, fs::path folder) : project_(project), folder_(std::move(folder)) {}

  std::string path() const;
  std::string state_disk_path() const;
  // Empty where the file gives it an address.
  std::string address_path() const;

  void make_state_disk(const Report& report);
  // Makes it, starts it, or replaces one that the file no longer describes, and waits until its steward listens.
  // `cluster` has the program. Returns whether it had no instance.
  bool bring_up(const resolved::Cluster& cluster, const Report& report);
  // For a director that has no key to it: gives its boot script one, restarts it, and waits until its steward listens.
  void let_director_in(const Report& report);
  void switch_off(const Report& report);
  // Or on its way there.
  bool is_off();

  // These throw kWrongState if the controller is gone or stopped.
  fs::path steward_socket();
  Fd connect(const std::string& host, uint16_t port);
  void delete_share(const std::string& storage_id);
  // Ends the connection, and removes the folder.
  void forget();

 private:
  Json request(const resolved::Cluster& cluster, const Report& report);
  std::string link_key() const;
  void await_steward(const Report& report);
  Error explained(const Error& error) const;
  RemoteShell shell_to(const Json& known) const;
  // Null if nothing is known.
  Json recall() const;
  Json look_up();
  template <typename Use>
  auto with_shell(const Use& use);

  Project& project_;
  fs::path folder_;
  Caller caller_ = current_caller();
};

// Whether going from one to the other replaces the controller's instance.
bool replaces_controller(const resolved::Cluster& before, const resolved::Cluster& after);

}  // namespace hostler::gce
