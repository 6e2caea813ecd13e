#pragma once

#include "base/machine_layout.h"
#include "proto/holder.pb.h"
#include "providers/local/folders.h"
#include "providers/local/holder_client.h"
#include "providers/provider.h"

namespace hostler::local {

rpc::HolderSettings holder_settings(const resolved::Cluster& cluster);

// Machines are runc sandboxes in one set of namespaces, which the cluster's holder process keeps.
class LocalProvider : public Provider {
 public:
  LocalProvider(resolved::Cluster cluster, const ProviderSite& site);

  std::vector<Step> steps(const StewardCalls& steward) override;
  bool needs_start() override;
  void switch_off_controller(const Report& /*report*/) override { stop_holder(); }
  bool controller_is_off() override { return !holder_runs(); }
  void delete_storage(const resolved::Storage& storage) override;
  std::string storage_location(const resolved::Storage& storage) override;
  Fd connect_ssh(const std::string& machine) override { return connect(machine, layout::kSshPort); }
  fs::path steward_socket() override { return folder_.steward_socket(); }
  std::string controller_console() override;
  Strings destroy(const DestroyRequest& request, const Report& report) override;

  // What the steps are made of.
  void create_network();
  void create_storage(const resolved::Storage& storage);
  Fleet& fleet() { return holder_; }
  Fd connect(const std::string& machine, uint16_t port);

 private:
  void start_controller();
  bool holder_runs() const;
  void make_folders() const;
  void require_owners_home(const resolved::Storage& storage) const;
  void stop_holder() const;
  std::string keep(const resolved::Storage& storage) const;

  resolved::Cluster cluster_;
  ProviderSite site_;
  ClusterFolder folder_;
  HolderClient holder_;
};

}  // namespace hostler::local
