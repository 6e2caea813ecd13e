#pragma once

#include "base/error.h"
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
    try {
      reply = call(stub, method, request, limit);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kTransient) throw;
      // gRPC's own words, such as "Socket closed", name no one.
      throw Error(error.kind(), std::string("asking the cluster's steward: ") + error.what(), error.hint());
    }
  });
  return reply;
}

}  // namespace hostler::director
