#pragma once

#include <atomic>

#include "providers/hosts/installer.h"
#include "providers/provider.h"
#include "spec/machines.h"

namespace hostler::hosts {

// Machines that exist already. The director installs the agent on each over SSH, and never makes or deletes one.
class HostsProvider : public Provider {
 public:
  HostsProvider(resolved::Cluster cluster, const ProviderSite& site)
      : cluster_(std::move(cluster)), installer_(site, cluster_.uid()) {}

  std::vector<Step> steps(const StewardCalls& steward) override;
  // The files are the hosts' own.
  void delete_storage(const resolved::Storage& /*storage*/) override {}
  void release_host(const resolved::Host& host) override { installer_.uninstall(host); }
  std::string storage_location(const resolved::Storage& storage) override;
  Fd connect_ssh(const std::string& machine) override;
  fs::path steward_socket() override;
  std::string controller_console() override;
  Strings destroy(const DestroyRequest& request, const Report& report) override;

 private:
  const resolved::Host& controller() const { return cluster_.controller().hosts(0); }
  rpc::MachineSettings settings_of(const MachineSlot& slot) const;
  void join_others(const StewardCalls& steward, const Report& report);

  resolved::Cluster cluster_;
  Installer installer_;
  std::atomic<bool> steward_has_cluster_ = false;
};

// What the director's machine needs.
std::vector<api::Finding> check_prerequisites();

}  // namespace hostler::hosts
