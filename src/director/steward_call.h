#pragma once

#include "director/steward_client.h"
#include "net/rpc.h"

// Apart from the class, because gRPC's headers are heavy.
namespace hostler::director {

template <typename Stub, typename Status, typename Context, typename Request, typename Reply>
Reply StewardClient::ask(Status (Stub::*method)(Context*, const Request&, Reply*), const Request& request,
                         Duration limit) const {
  Reply reply;
  insist([&](const fs::path& socket) {
    const UnixChannel channel(socket, "the cluster's steward");
    Stub stub(channel.get());
    reply = call(stub, method, request, limit);
  });
  return reply;
}

}  // namespace hostler::director
