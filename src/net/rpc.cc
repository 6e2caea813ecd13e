#include "net/rpc.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"

namespace hostler {
namespace {

constexpr int kLargestMessage = 256 << 20;

grpc::ChannelArguments channel_arguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kLargestMessage);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Short paths are reused for other sockets, so connections must not be shared by address.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  return arguments;
}

std::unique_ptr<grpc::Server> serve(const std::string& address,
                                    const std::shared_ptr<grpc::ServerCredentials>& credentials,
                                    const std::vector<grpc::Service*>& services) {
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(kLargestMessage);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 10000);
  builder.AddListeningPort(address, credentials);
  for (grpc::Service* service : services) builder.RegisterService(service);
  auto server = builder.BuildAndStart();
  if (!server) throw Error(ErrorKind::kFailed, "cannot listen on " + address);
  return server;
}

}  // namespace

UnixChannel::UnixChannel(const fs::path& socket, const std::string& peer) : path_(socket) {
  if (!connect_unix(socket)) throw Error(ErrorKind::kTransient, peer + " does not answer");
  channel_ =
      grpc::CreateCustomChannel("unix:" + path_.string(), grpc::InsecureChannelCredentials(), channel_arguments());
}

std::shared_ptr<grpc::Channel> tls_channel(const std::string& address, const std::string& server_name,
                                           const TlsIdentity& identity, bool keep_alive) {
  grpc::ChannelArguments arguments = channel_arguments();
  arguments.SetSslTargetNameOverride(server_name);
  if (keep_alive) {
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20000);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20000);
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  }
  const auto credentials = grpc::SslCredentials({.pem_root_certs = identity.authority_certificate,
                                                 .pem_private_key = identity.own.private_key,
                                                 .pem_cert_chain = identity.own.certificate});
  return grpc::CreateCustomChannel("ipv4:" + address, credentials, arguments);
}

std::unique_ptr<grpc::Server> serve_unix(const fs::path& socket, const std::vector<grpc::Service*>& services) {
  auto server = serve("unix:" + socket.string(), grpc::InsecureServerCredentials(), services);
  checked(chmod(socket.c_str(), 0666), "open up a socket");
  return server;
}

std::unique_ptr<grpc::Server> serve_tls(const std::string& address, const TlsIdentity& identity,
                                        grpc::Service& service) {
  grpc::SslServerCredentialsOptions options(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = identity.authority_certificate;
  options.pem_key_cert_pairs.push_back({identity.own.private_key, identity.own.certificate});
  return serve(address, grpc::SslServerCredentials(options), {&service});
}

std::string peer_name(const grpc::ServerContext& context) {
  const auto names = context.auth_context()->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
  return names.empty() ? std::string() : std::string(names.front().data(), names.front().size());
}

grpc::Status answer(const std::function<void()>& body) {
  // The message travels in a header, whose size is limited.
  constexpr size_t kLongestMessage = 2000;
  try {
    body();
    return grpc::Status::OK;
  } catch (const std::exception& thrown) {
    const Error error = Error::from(thrown);
    return {static_cast<grpc::StatusCode>(code_of(error.kind()).canonical),
            printable(std::string_view(error.what()).substr(0, kLongestMessage)), error.hint()};
  }
}

void throw_if_failed(const grpc::Status& status) {
  if (status.ok()) return;
  // Neither side of ours cancels a call, so that too is a broken connection.
  const bool passing = status.error_code() == grpc::DEADLINE_EXCEEDED || status.error_code() == grpc::CANCELLED ||
                       status.error_code() == grpc::UNKNOWN;
  throw Error(passing ? ErrorKind::kTransient : kind_of_canonical(status.error_code()), status.error_message(),
              status.error_details());
}

}  // namespace hostler
