#include "providers/local/holder_client.h"

#include "base/side_effect.h"
#include "net/rpc.h"
#include "proto/holder.grpc.pb.h"

namespace hostler::local {
namespace {

using Stub = rpc::Holder::Stub;

rpc::MachineName named(const std::string& name) {
  rpc::MachineName request;
  request.set_name(name);
  return request;
}

}  // namespace

std::shared_ptr<const UnixChannel> HolderClient::channel() const {
  const std::scoped_lock lock(mutex_);
  if (!channel_) channel_ = std::make_shared<UnixChannel>(socket_, "the cluster's holder process");
  return channel_;
}

template <typename Method, typename Request>
auto HolderClient::ask(Method method, const Request& request) const {
  const auto used = channel();
  Stub stub(used->get());
  try {
    return call(stub, method, request, 180s);
  } catch (const Error&) {
    // gRPC would wait before it dials a restarted holder.
    const std::scoped_lock lock(mutex_);
    channel_.reset();
    throw;
  }
}

void HolderClient::create_machine(const rpc::MachineRequest& request) {
  const SideEffect effect("create the machine " + request.name());
  ask(&Stub::CreateMachine, request);
}

void HolderClient::delete_machine(const std::string& name) {
  const SideEffect effect("delete the machine " + name);
  ask(&Stub::DeleteMachine, named(name));
}

std::vector<rpc::Machine> HolderClient::list_machines() {
  const rpc::MachineList list = ask(&Stub::ListMachines, google::protobuf::Empty());
  return {list.machines().begin(), list.machines().end()};
}

std::string HolderClient::read_console(const std::string& name) { return ask(&Stub::ReadConsole, named(name)).text(); }

void HolderClient::reboot_machine(const std::string& name) {
  const SideEffect effect("reboot the machine " + name);
  ask(&Stub::RebootMachine, named(name));
}

std::map<std::string, resolved::Place> HolderClient::foresee_places(const Strings& nodes) {
  rpc::MachineNames request;
  request.mutable_names()->Assign(nodes.begin(), nodes.end());
  const rpc::Places places = ask(&Stub::ForeseePlaces, request);
  return {places.by_machine().begin(), places.by_machine().end()};
}

rpc::DrillReply HolderClient::run_drill(const rpc::DrillOrder& order) const { return ask(&Stub::RunDrill, order); }

}  // namespace hostler::local
