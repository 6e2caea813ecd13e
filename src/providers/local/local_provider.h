#pragma once

#include "providers/local/folders.h"
#include "providers/local/holder_client.h"
#include "providers/provider.h"

namespace hostler::local {

// Machines are runc sandboxes in one set of namespaces, which the cluster's holder process keeps.
class LocalProvider : public Provider {
 public:
  LocalProvider(resolved::Cluster cluster, const ProviderSite& site);

  void create_machine(const rpc::MachineRequest& request) override { holder_.create_machine(request); }
  void delete_machine(const std::string& name) override;
  std::vector<rpc::Machine> list_machines() override;
  std::string read_console(const std::string& name) override { return holder_.read_console(name); }

  void create_network() override;
  void create_storage(const resolved::Storage& storage) override;
  void delete_storage(const resolved::Storage& storage) override;
  std::string storage_location(const resolved::Storage& storage) override;
  Fd connect(const std::string& machine, uint16_t port) override;
  fs::path steward_socket() override { return folder_.steward_socket(); }
  Strings destroy(bool keep_storage) override;

 private:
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
