#pragma once

#include <memory>
#include <mutex>

#include "proto/holder.pb.h"
#include "providers/provider.h"

namespace hostler {
class UnixChannel;
}

namespace hostler::local {

// A local cluster's machines, through its holder. Throws kTransient while that is not running.
class HolderClient : public Fleet {
 public:
  explicit HolderClient(fs::path socket) : socket_(std::move(socket)) {}

  void create_machine(const rpc::MachineRequest& request) override;
  void delete_machine(const std::string& name) override;
  std::vector<rpc::Machine> list_machines() override;
  std::string read_console(const std::string& name) override;
  void reboot_machine(const std::string& name) override;
  std::map<std::string, resolved::Place> foresee_places(const Strings& nodes) override;

  rpc::DrillReply run_drill(const rpc::DrillOrder& order) const;

 private:
  std::shared_ptr<const UnixChannel> channel() const;
  template <typename Method, typename Request>
  auto ask(Method method, const Request& request) const;

  fs::path socket_;
  mutable std::mutex mutex_;
  // Kept, because opening one costs as much as a tenth of a sandbox.
  mutable std::shared_ptr<const UnixChannel> channel_;
};

}  // namespace hostler::local
