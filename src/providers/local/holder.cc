#include "providers/local/holder.h"

#include <thread>

#include "base/error.h"
#include "base/process.h"
#include "net/endpoint.h"
#include "net/rpc.h"
#include "proto/holder.grpc.pb.h"
#include "providers/local/drills.h"
#include "providers/local/sandboxes.h"

namespace hostler::local {
namespace {

using google::protobuf::Empty;

class HolderService : public rpc::Holder::Service {
 public:
  grpc::Status CreateMachine(grpc::ServerContext*, const rpc::MachineRequest* request, Empty*) override {
    return answer([&] { sandboxes_.create_machine(*request); });
  }

  grpc::Status DeleteMachine(grpc::ServerContext*, const rpc::MachineName* request, Empty*) override {
    return answer([&] { sandboxes_.delete_machine(request->name()); });
  }

  grpc::Status ListMachines(grpc::ServerContext*, const Empty*, rpc::MachineList* reply) override {
    return answer([&] {
      for (rpc::Machine& machine : sandboxes_.list_machines()) *reply->add_machines() = std::move(machine);
    });
  }

  grpc::Status ReadConsole(grpc::ServerContext*, const rpc::MachineName* request, rpc::Console* reply) override {
    return answer([&] { reply->set_text(sandboxes_.read_console(request->name())); });
  }

  grpc::Status RebootMachine(grpc::ServerContext*, const rpc::MachineName* request, Empty*) override {
    return answer([&] { sandboxes_.reboot_machine(request->name()); });
  }

  grpc::Status ForeseePlaces(grpc::ServerContext*, const rpc::MachineNames* request, rpc::Places* reply) override {
    return answer([&] {
      const auto places = sandboxes_.foresee_places({request->names().begin(), request->names().end()});
      reply->mutable_by_machine()->insert(places.begin(), places.end());
    });
  }

  grpc::Status RunDrill(grpc::ServerContext*, const rpc::DrillOrder* request, rpc::DrillReply* reply) override {
    return answer([&] { *reply = drills_.run(*request, unix_seconds()); });
  }

  Drills& drills() { return drills_; }

 private:
  Sandboxes sandboxes_;
  Drills drills_{sandboxes_.data_centre(),
                 {[this](const std::string& name) { return sandboxes_.runs(name); },
                  [this](const std::string& name) { sandboxes_.cut_power(name); }}};
};

// The request is "MACHINE PORT". The reply is a line with the error, or an empty line and the connection.
void dial(const Fd& client) {
  set_timeout(client.get(), 10s);
  const Strings request = split(read_line(client.get(), 100), ' ');
  Fd connection;
  try {
    connection =
        connect_to(Endpoint::parse(Sandboxes::address_of(request.at(0)) + ":" + request.at(1)), Reach::kAny, 5s);
  } catch (const Error& error) {
    write_all(client.get(), std::string(error.what()) + "\n");
    return;
  }
  write_all(client.get(), "\n");
  send_descriptor(client.get(), connection.get());
}

}  // namespace

void run_holder() {
  Sandboxes::prepare_cluster();
  run_as_init([] {
    const Fd dial_listener = listen_unix(holder_view().dial_socket(), 0666);
    HolderService service;
    const auto server = serve_unix(holder_view().fleet_socket(), {&service});
    std::thread([&] { service.drills().keep_time(); }).detach();
    serve_connections(dial_listener, dial);
  });
}

}  // namespace hostler::local
