#include "providers/local/holder_client.h"

#include "base/side_effect.h"
#include "net/rpc.h"
#include "proto/holder.grpc.pb.h"

namespace hostler::local {
namespace {

using Stub = rpc::Holder::Stub;

template <typename Method, typename Request>
auto ask(const fs::path& socket, Method method, const Request& request) {
  const UnixChannel channel(socket, "the cluster's holder process");
  Stub stub(channel.get());
  return call(stub, method, request, 180s);
}

rpc::MachineName named(const std::string& name) {
  rpc::MachineName request;
  request.set_name(name);
  return request;
}

}  // namespace

void HolderClient::create_machine(const rpc::MachineRequest& request) {
  const SideEffect effect("create the machine " + request.name());
  ask(socket_, &Stub::CreateMachine, request);
}

void HolderClient::delete_machine(const std::string& name) {
  const SideEffect effect("delete the machine " + name);
  ask(socket_, &Stub::DeleteMachine, named(name));
}

std::vector<rpc::Machine> HolderClient::list_machines() {
  const rpc::MachineList list = ask(socket_, &Stub::ListMachines, google::protobuf::Empty());
  return {list.machines().begin(), list.machines().end()};
}

std::string HolderClient::read_console(const std::string& name) {
  return ask(socket_, &Stub::ReadConsole, named(name)).text();
}

void HolderClient::reboot_machine(const std::string& name) {
  const SideEffect effect("reboot the machine " + name);
  ask(socket_, &Stub::RebootMachine, named(name));
}

std::map<std::string, resolved::Place> HolderClient::foresee_places(const Strings& nodes) {
  rpc::MachineNames request;
  request.mutable_names()->Assign(nodes.begin(), nodes.end());
  const rpc::Places places = ask(socket_, &Stub::ForeseePlaces, request);
  return {places.by_machine().begin(), places.by_machine().end()};
}

rpc::DrillReply HolderClient::run_drill(const rpc::DrillOrder& order) const {
  return ask(socket_, &Stub::RunDrill, order);
}

}  // namespace hostler::local
