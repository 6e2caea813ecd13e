#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "base/error.h"
#include "net/http.h"
#include "net/rpc.h"
#include "proto/agent.grpc.pb.h"

namespace hostler {
namespace {

using testing::StartsWith;

// One connection to a server with this handler.
class Connection {
 public:
  explicit Connection(const HttpHandler& handler) {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "make a socket pair");
    client = Fd(ends[0]);
    server_ = std::jthread([handler, end = Fd(ends[1])] { serve_http(end, handler); });
  }
  ~Connection() { client.close(); }

  std::string raw(const std::string& bytes) const {
    write_all(client.get(), bytes);
    return read_line(client.get(), 1000);
  }

  Fd client;

 private:
  std::jthread server_;
};

HttpResponse echo(const HttpRequest& request) { return {.body = request.query.at("q") + request.body}; }

TEST(Http, CarriesAnyTextInQueryAndBody) {
  const Connection connection(echo);
  EXPECT_TRUE(rc::check([&](const std::string& query, const std::string& body) {
    RC_ASSERT(send_http(connection.client, {"POST", "/", {{"q", query}}, body}, 30s).body == query + body);
  }));
}

TEST(Http, RefusesGarbageAndHugeBodies) {
  EXPECT_THAT(Connection(echo).raw("what is this\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(Connection(echo).raw("POST / HTTP/1.1\r\nContent-Length: 99000000\r\n\r\n"), StartsWith("HTTP/1.1 413"));
}

TEST(Http, HandsOverADescriptor) {
  Pipe pipe;
  const Connection connection(
      [&](const HttpRequest&) { return HttpResponse{.status = 101, .handed_over = std::move(pipe.read_end)}; });
  const HttpResponse response = send_http(connection.client, {"POST", "/"}, 30s);
  write_all(pipe.write_end.get(), "through\n");
  EXPECT_EQ(read_line(response.handed_over.get(), 100), "through");
}

TEST(Sockets, WorkUnderPathsTooLongForAnAddress) {
  const TemporaryFolder folder;
  const fs::path deep = folder.path() / std::string(200, 'd');
  fs::create_directory(deep);
  EXPECT_FALSE(connect_unix(deep / "s"));
  const Fd listener = listen_unix(deep / "s", 0600);
  EXPECT_TRUE(connect_unix(deep / "s"));
}

// Refuses every report, naming the caller.
class NamingService : public rpc::AgentHub::Service {
 public:
  grpc::Status Report(grpc::ServerContext* context, const rpc::AgentReport*, google::protobuf::Empty*) override {
    return answer([&] { throw Error(ErrorKind::kQuota, peer_name(*context), "a hint"); });
  }
};

TEST(MutualTls, AdmitsOnlyTheClustersOwn) {
  const KeyPair authority = make_authority("ours");
  const KeyPair stranger = make_authority("theirs");
  const TlsIdentity steward{authority.certificate, issue_certificate(authority, "steward", CertificateUse::kServer)};
  NamingService service;
  // All of 127/8 is this machine, and an address made from the process id is taken by no other test run.
  const std::string address =
      fmt::format("127.{}.{}.{}:16830", 1 + (getpid() >> 16), (getpid() >> 8) & 255, getpid() & 255);
  const auto server = serve_tls(address, steward, service);
  const auto outcome = [&](const TlsIdentity& identity, const std::string& server_name) {
    rpc::AgentHub::Stub stub(tls_channel(address, server_name, identity));
    try {
      call(stub, &rpc::AgentHub::Stub::Report, rpc::AgentReport(), 30s);
    } catch (const Error& error) {
      return error;
    }
    return Error(ErrorKind::kFailed, "accepted");
  };
  const KeyPair agent = issue_certificate(authority, "agent-1", CertificateUse::kClient);

  const Error reached = outcome({authority.certificate, agent}, "steward");
  EXPECT_EQ(reached.kind(), ErrorKind::kQuota);
  EXPECT_STREQ(reached.what(), "agent-1");
  EXPECT_EQ(reached.hint(), "a hint");
  EXPECT_EQ(outcome({authority.certificate, issue_certificate(stranger, "agent-1", CertificateUse::kClient)}, "steward")
                .kind(),
            ErrorKind::kTransient);
  EXPECT_EQ(outcome({authority.certificate, {}}, "steward").kind(), ErrorKind::kTransient);
  EXPECT_EQ(outcome({stranger.certificate, agent}, "steward").kind(), ErrorKind::kTransient);
  EXPECT_EQ(outcome({authority.certificate, agent}, "another").kind(), ErrorKind::kTransient);
}

}  // namespace
}  // namespace hostler
