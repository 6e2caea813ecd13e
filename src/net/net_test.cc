#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <atomic>
#include <thread>

#include "base/error.h"
#include "net/endpoint.h"
#include "net/http.h"
#include "net/rpc.h"
#include "proto/agent.grpc.pb.h"

namespace hostler {
namespace {

using testing::StartsWith;

// One connection to a server with this service.
class Connection {
 public:
  explicit Connection(const HttpService& service) {
    auto [ours, theirs] = socket_pair();
    client = Stream(std::move(ours));
    server_ = std::jthread([service, end = Stream(std::move(theirs))]() mutable { serve_http(end, service); });
  }
  ~Connection() { client = Stream(Fd()); }

  std::string raw(const std::string& bytes) const {
    write_all(client.socket().get(), bytes);
    return read_line(client.socket().get(), 1000);
  }

  Stream client{Fd()};

 private:
  std::jthread server_;
};

HttpResponse echo(const HttpRequest& request) { return {.body = request.query.at("q") + request.body}; }

TEST(Http, CarriesAnyTextInQueryAndBody) {
  Connection connection({echo});
  EXPECT_TRUE(rc::check([&](const std::string& query, const std::string& body) {
    RC_ASSERT(send_http(connection.client, {"POST", "/", {{"q", query}}, body}, 30s).body == query + body);
  }));
}

TEST(Http, RefusesGarbageAndHugeBodies) {
  EXPECT_THAT(Connection({echo}).raw("what is this\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(Connection({echo}).raw("POST / HTTP/1.1\r\nContent-Length: 99000000\r\n\r\n"),
              StartsWith("HTTP/1.1 413"));
}

TEST(Http, HandsOverADescriptor) {
  Pipe pipe;
  Connection connection(
      {[&](const HttpRequest&) { return HttpResponse{.status = 101, .handed_over = std::move(pipe.read_end)}; }});
  const HttpResponse response = send_http(connection.client, {"POST", "/"}, 30s);
  write_all(pipe.write_end.get(), "through\n");
  EXPECT_EQ(read_line(response.handed_over.get(), 100), "through");
}

TEST(Http, RefusesAHugeHeader) {
  EXPECT_THAT(Connection({echo}).raw("GET / HTTP/1.1\r\nX: " + std::string(20'000, 'x') + "\r\n\r\n"),
              StartsWith("HTTP/1.1 431"));
}

TEST(Http, ScreensARequestBeforeItsBodyHasCome) {
  const auto screen = [](const HttpRequest& request) {
    return request.bearer_token == "good" ? std::nullopt : std::optional(HttpResponse{401});
  };
  const std::string head = "POST /?q HTTP/1.1\r\nContent-Length: 9\r\nExpect: 100-continue\r\nAuthorization: bearer  ";
  EXPECT_THAT(Connection({echo, screen}).raw(head + "bad\r\n\r\n"), StartsWith("HTTP/1.1 401"));
  EXPECT_THAT(Connection({echo, screen}).raw(head + "good\r\n\r\n"), StartsWith("HTTP/1.1 100"));
}

TEST(Http, RelaysBothWaysAtOnceUntilItIsNoLongerAllowed) {
  auto ends = socket_pair();
  std::atomic<bool> allowed = true;
  const auto open = [&](const HttpRequest&) {
    return HttpResponse{
        .status = 101, .handed_over = std::move(ends.first), .still_allowed = [&] { return allowed.load(); }};
  };
  Connection connection({.handle = open, .relays = true});
  ASSERT_EQ(send_http(connection.client, {"POST", "/"}, 30s).status, 101);

  // Far more than the sockets hold, and the near end reads nothing until it has written all.
  const std::string up(size_t{4} << 20, 'u');
  const std::string down(size_t{4} << 20, 'd');
  const int near = connection.client.socket().get();
  const std::jthread far_writer([&] { write_all(ends.second.get(), down); });
  std::jthread far_reader([&] { EXPECT_TRUE(read_all(ends.second.get(), up.size()) == up); });
  write_all(near, up);
  EXPECT_TRUE(read_all(near, down.size()) == down);
  far_reader.join();
  allowed = false;
  EXPECT_EQ(read_all(near), "");
}

TEST(Endpoint, ReadsWhatItWritesAndRefusesTheRest) {
  EXPECT_EQ(Endpoint::parse("[::1]:80").host, "::1");
  EXPECT_EQ(Endpoint::parse("head", 443).text(), "head:443");
  for (const char* bad : {"", "8080", "a:b", "a:70000", "::1:80", "a b:1"})
    EXPECT_THROW(Endpoint::parse(bad), Error) << bad;
  EXPECT_TRUE(rc::check([] {
    const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a1.:[] ")));
    try {
      const Endpoint read = Endpoint::parse(text);
      RC_ASSERT(Endpoint::parse(read.text()).host == read.host);
    } catch (const Error& error) {
      RC_ASSERT(error.kind() == ErrorKind::kInvalid);
    }
  }));
}

TEST(Endpoint, PlainTextStaysOnLoopback) {
  EXPECT_THROW(listen_on(Endpoint::parse(":0"), Reach::kLoopback), Error);
  const Fd listener = listen_on(Endpoint::parse("127.0.0.1:0"), Reach::kLoopback);
  const Fd connection = connect_to(own_endpoint(listener), Reach::kLoopback, 30s);
  EXPECT_EQ(peer_endpoint(connection).text(), own_endpoint(listener).text());
}

TEST(Sockets, WorkUnderPathsTooLongForAnAddress) {
  const TemporaryFolder folder;
  const fs::path deep = folder.path() / std::string(200, 'd');
  fs::create_directory(deep);
  EXPECT_FALSE(connect_unix(deep / "s"));
  const Fd listener = listen_unix(deep / "s", 0600);
  EXPECT_TRUE(connect_unix(deep / "s"));
}

TEST(Sockets, AreNotReachedThroughALinkInTheirPlace) {
  const TemporaryFolder folder;
  const Fd listener = listen_unix(folder.path() / "other", 0600);
  fs::create_symlink("other", folder.path() / "link");
  EXPECT_FALSE(connect_unix(folder.path() / "link"));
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
  const TlsIdentity steward{authority.certificate, Issuer(authority).issue("steward", CertificateUse::kServer)};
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
  const KeyPair agent = Issuer(authority).issue("agent-1", CertificateUse::kClient);

  const Error reached = outcome({authority.certificate, agent}, "steward");
  EXPECT_EQ(reached.kind(), ErrorKind::kQuota);
  EXPECT_STREQ(reached.what(), "agent-1");
  EXPECT_EQ(reached.hint(), "a hint");
  EXPECT_EQ(
      outcome({authority.certificate, Issuer(stranger).issue("agent-1", CertificateUse::kClient)}, "steward").kind(),
      ErrorKind::kTransient);
  EXPECT_EQ(outcome({authority.certificate, {}}, "steward").kind(), ErrorKind::kTransient);
  EXPECT_EQ(outcome({stranger.certificate, agent}, "steward").kind(), ErrorKind::kTransient);
  EXPECT_EQ(outcome({authority.certificate, agent}, "another").kind(), ErrorKind::kTransient);
}

}  // namespace
}  // namespace hostler
