#pragma once

#include "providers/gce/controller.h"
#include "providers/provider.h"

namespace hostler::gce {

// The director's part of a cluster on Google Cloud: all but the login and compute nodes, which its steward makes.
class GceProvider : public Provider {
 public:
  GceProvider(const resolved::Cluster& cluster, ProviderSite site);

  std::vector<Step> steps(const StewardCalls& steward) override;
  void switch_off_controller(const Report& report) override { controller_.switch_off(report); }
  bool controller_is_off() override { return controller_.is_off(); }
  void delete_storage(const resolved::Storage& storage) override;
  std::string storage_location(const resolved::Storage& storage) override;
  Fd connect_ssh(const std::string& machine) override;
  fs::path steward_socket() override;
  std::string controller_console() override;
  std::vector<api::Finding> findings() override;
  Strings destroy(const DestroyRequest& request, const Report& report) override;

 private:
  void add_network_steps(std::vector<Step>& steps);
  void add_storage_steps(std::vector<Step>& steps);
  void add_image_steps(std::vector<Step>& steps);
  std::string step_of(const char* kind, const std::string& network_id) const;
  // What a machine of the group waits for. With `references`, all storage too.
  Strings steps_before(const resolved::MachineGroup& group, bool references) const;
  void enable_services(const Report& report);
  void deliver_programs(const Report& report);
  void find_subnet_ranges();
  void hand_over(const StewardCalls& steward, const Report& report);
  void drop_surplus(const StewardCalls& steward, const Report& report);
  resolved::Cluster completed();

  ProviderSite site_;
  Project project_;
  Controller controller_;
  // For those who wait for an answer: it gives up sooner.
  Project glance_;
  Controller link_;
  // With what the steps have found out.
  resolved::Cluster completed_;
  bool controller_is_new_ = false;
  std::mutex mutex_;
};

}  // namespace hostler::gce
