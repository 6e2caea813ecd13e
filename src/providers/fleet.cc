#include "providers/fleet.h"

#include "base/machine_layout.h"
#include "base/machine_settings.h"
#include "providers/gce/gce_fleet.h"
#include "providers/hosts/host_fleet.h"
#include "providers/local/holder_client.h"
#include "providers/local/network.h"
#include "spec/cloud_names.h"
#include "spec/hosts.h"

namespace hostler {

void Fleet::reboot_machine(const std::string& name) {
  throw Error(ErrorKind::kInvalid, "the provider cannot reboot " + name);
}

void Fleet::report_faulty(const std::string& name, const std::string& /*behavior*/,
                          const std::string& /*description*/) {
  throw Error(ErrorKind::kInvalid, "the provider takes no report on the host of " + name);
}

Failures Fleet::create_machines(const std::vector<rpc::MachineRequest>& requests) {
  Failures failures;
  for (const rpc::MachineRequest& request : requests) {
    note_failure(failures, {request.name()}, [&] { create_machine(request); });
  }
  return failures;
}

Failures Fleet::delete_machines(const Strings& names) {
  Failures failures;
  for (const std::string& name : names) note_failure(failures, {name}, [&] { delete_machine(name); });
  return failures;
}

void note_failure(Failures& failures, const Strings& names, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    for (const std::string& name : names) failures.emplace(name, Error::from(error));
  }
}

std::unique_ptr<Fleet> make_fleet() {
  const auto settings = machine_settings();
  if (settings && settings->provider() == kHostsProvider) return std::make_unique<hosts::HostFleet>();
  if (settings && settings->provider() == kGceProvider)
    return gce::make_gce_fleet(fs::path(layout::kState) / "steward");
  return std::make_unique<local::HolderClient>(layout::kFleetSocket);
}

std::string machine_address(int number) { return local::sandbox_address(number); }

}  // namespace hostler
