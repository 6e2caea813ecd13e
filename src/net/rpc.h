#pragma once

#include <grpcpp/grpcpp.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/time.h"
#include "net/certificates.h"
#include "net/socket.h"

// gRPC channels and servers, with errors carried across as exceptions of the same kind.
namespace hostler {

// A channel to a Unix socket. Throws kTransient, naming the peer, if nothing listens there.
class UnixChannel {
 public:
  UnixChannel(const fs::path& socket, const std::string& peer);
  const std::shared_ptr<grpc::Channel>& get() const { return channel_; }

 private:
  ShortPath path_;
  std::shared_ptr<grpc::Channel> channel_;
};

struct TlsIdentity {
  std::string authority_certificate;
  KeyPair own;
};

// With `keep_alive`, a long call fails soon after its peer has lost power.
std::shared_ptr<grpc::Channel> tls_channel(const std::string& address, const std::string& server_name,
                                           const TlsIdentity& identity, bool keep_alive = false);

// Whoever can reach the socket's folder may call.
std::unique_ptr<grpc::Server> serve_unix(const fs::path& socket, const std::vector<grpc::Service*>& services);
// Every client must show a certificate from the authority.
std::unique_ptr<grpc::Server> serve_tls(const std::string& address, const TlsIdentity& identity,
                                        grpc::Service& service);
// The name in the client's certificate.
std::string peer_name(const grpc::ServerContext& context);

// Runs a handler's body, and turns what it throws into a status.
grpc::Status answer(const std::function<void()>& body);

void throw_if_failed(const grpc::Status& status);

template <typename Stub, typename Request, typename Reply>
Reply call(Stub& stub, grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
           const Request& request, Duration limit) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + limit);
  Reply reply;
  throw_if_failed((stub.*method)(&context, request, &reply));
  return reply;
}

}  // namespace hostler
