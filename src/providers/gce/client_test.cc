#include "providers/gce/client.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <net/if.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>
#include <rapidcheck.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <csignal>
#include <deque>
#include <iostream>
#include <thread>

#include "net/certificates.h"
#include "net/endpoint.h"
#include "net/http.h"
#include "net/socket.h"

namespace hostler::gce {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kLostReply = 0;

[[noreturn]] void run_without_network(const std::function<void()>& test) {
  checked(unshare(CLONE_NEWUSER | CLONE_NEWNET), "leave the network");
  ifreq loopback{};
  std::ranges::copy(std::string_view("lo"), loopback.ifr_name);
  loopback.ifr_flags = IFF_UP;
  checked(ioctl(Fd(socket(AF_INET, SOCK_DGRAM, 0)).get(), SIOCSIFFLAGS, &loopback), "raise the loopback interface");
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  testing::TestPartResultArray failures;
  {
    const TemporaryFolder folder;
    fs::current_path(folder.path());
    const testing::ScopedFakeTestPartResultReporter reporter(&failures);
    test();
  }
  for (int i = 0; i < failures.size(); ++i) std::cerr << failures.GetTestPartResult(i);
  _exit(failures.size() == 0 ? 0 : 1);
}

// In a process and a folder of its own. It can dial nothing but itself.
void sealed(const std::function<void()>& test) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_without_network(test), testing::ExitedWithCode(0), "");
}

// Gives out tokens, and answers all else from a script. It lives as long as its process.
class Server {
 public:
  static Server& start(std::deque<std::pair<int, std::string>> script, std::optional<TlsContext> tls = {}) {
    static Server server;
    server.script_ = std::move(script);
    server.tls_ = std::move(tls);
    std::thread([] {
      serve_connections(server.listener_, [](Fd socket) { server.serve(std::move(socket)); });
    }).detach();
    return server;
  }

  std::string authority() const { return fmt::format("localhost:{}", own_endpoint(listener_).port); }

  ClientOptions options(const std::string& key_file = {}) const {
    const std::string url = (tls_ ? "https://" : "http://") + authority();
    ClientOptions made{.endpoints = {{{"compute", url}, {"file", url}, {"token", url + "/token"}}, authority()},
                       .tries = 4,
                       .first_pause = 1ms,
                       .caller = {{{"HOME", fs::current_path()}}}};
    if (key_file.empty()) return made;
    write_file(fs::current_path() / "key.json", key_file);
    made.caller.variables["GOOGLE_APPLICATION_CREDENTIALS"] = fs::current_path() / "key.json";
    return made;
  }

  std::vector<HttpRequest> calls;
  std::vector<HttpRequest> token_requests;
  int token_life = 3600;
  int connections = 0;

 private:
  void serve(Fd socket) {
    Stream stream(std::move(socket));
    stream.set_deadline(30s);
    if (tls_ && !stream.accept_tls(*tls_)) return;
    ++connections;
    serve_http(stream, {[&](const HttpRequest& request) {
                 if (request.path.ends_with("/token")) {
                   token_requests.push_back(request);
                   return HttpResponse{.body = Json{{"access_token", fmt::format("t{}", token_requests.size())},
                                                    {"expires_in", token_life}}
                                                   .dump()};
                 }
                 calls.push_back(request);
                 const auto [status, body] = script_.front();
                 if (script_.size() > 1) script_.pop_front();
                 if (status == kLostReply) shutdown(stream.socket().get(), SHUT_RDWR);
                 return HttpResponse{std::max(status, 200), body};
               }});
  }

  Fd listener_ = listen_on({"127.0.0.1", 0}, Reach::kLoopback);
  std::deque<std::pair<int, std::string>> script_;
  std::optional<TlsContext> tls_;
};

constexpr const char* kUser =
    R"({"type": "authorized_user", "client_id": "c", "client_secret": "s", "refresh_token": "a/b"})";

Error thrown_by(const std::function<void()>& act) {
  try {
    act();
  } catch (const Error& error) {
    return error;
  }
  return {ErrorKind::kCancelled, "nothing was thrown"};
}

TEST(GoogleClient, RepeatsAChangeWithOneRequestIdAndAwaitsIt) {
  sealed([] {
    const std::string running =
        R"({"selfLink": "https://www.googleapis.com/compute/v1/projects/p/global/operations/o"})";
    const Server& server = Server::start(
        {{502, ""}, {kLostReply, ""}, {429, "{}"}, {200, running}, {200, running}, {200, R"({"status": "DONE"})"}});
    Client(server.options()).change({.path = "projects/p/global/networks", .body = {{"name", "n"}}});
    ASSERT_EQ(server.calls.size(), 6);
    EXPECT_EQ(server.calls[0].query.at("requestId").size(), 36);
    for (const int i : {1, 2, 3}) EXPECT_EQ(server.calls[i].query, server.calls[0].query);
    EXPECT_EQ(server.calls[5].path, "/compute/v1/projects/p/global/operations/o/wait");
    EXPECT_TRUE(server.calls[5].query.empty());
    EXPECT_EQ(server.connections, 2);
  });
}

TEST(GoogleClient, GivesUpAfterItsTriesAndAtOnceOnARefusal) {
  sealed([] {
    const Server& server = Server::start({{403, "{}"}, {500, ""}});
    Client client(server.options());
    EXPECT_EQ(thrown_by([&] { client.get(Api::kCompute, "x"); }).kind(), ErrorKind::kDenied);
    EXPECT_EQ(server.calls.size(), 1);
    EXPECT_EQ(thrown_by([&] { client.get(Api::kCompute, "x"); }).kind(), ErrorKind::kTransient);
    EXPECT_EQ(server.calls.size(), 5);
  });
}

TEST(GoogleClient, FollowsPagesAndLongRunningOperations) {
  sealed([] {
    const Server& server =
        Server::start({{200, R"({"items": {"zones/a": {"disks": [{"name": "1"}]}}, "nextPageToken": "a+b"})"},
                       {200, R"({"items": {"zones/a": {"warning": {}}, "zones/b": {"disks": [{"name": "2"}]}}})"},
                       {200, R"({"name": "projects/p/operations/o"})"},
                       {200, R"({"done": true, "error": {"code": 8, "message": "Quota exceeded"}})"}});
    Client client(server.options());
    EXPECT_EQ(Json(client.list_aggregated("p", "disks")).dump(), R"([{"name":"1"},{"name":"2"}])");
    EXPECT_EQ(server.calls.at(1).query.at("pageToken"), "a+b");
    EXPECT_EQ(thrown_by([&] { client.change({.api = Api::kFile, .path = "x"}); }).kind(), ErrorKind::kQuota);
    EXPECT_TRUE(server.calls.at(2).query.empty());
    EXPECT_EQ(server.calls.at(3).path, "/v1/projects/p/operations/o");
  });
}

TEST(GoogleClient, RenewsATokenThatEndsOrIsRefused) {
  sealed([] {
    Server& server = Server::start({{200, ""}, {200, ""}, {401, ""}, {200, ""}});
    Client client(server.options(std::string("\xEF\xBB\xBF") + kUser + "\r\n"));
    client.get(Api::kCompute, "x");
    client.get(Api::kCompute, "x");
    server.token_life = 0;
    client.get(Api::kCompute, "x");
    client.get(Api::kCompute, "x");
    Strings tokens;
    for (const HttpRequest& call : server.calls) tokens.push_back(call.bearer_token);
    EXPECT_THAT(tokens, ElementsAre("t1", "t1", "t1", "t2", "t3"));
    EXPECT_EQ(server.token_requests.at(0).body,
              "grant_type=refresh_token&client_id=c&client_secret=s&refresh_token=a%2Fb");
  });
}

TEST(GoogleClient, SignsWithAServiceAccountsKey) {
  sealed([] {
    EVP_PKEY* key = EVP_RSA_gen(2048);
    BIO* pem = BIO_new(BIO_s_mem());
    PEM_write_bio_PrivateKey(pem, key, nullptr, nullptr, 0, nullptr, nullptr);
    std::string text(BIO_pending(pem), '\0');
    BIO_read(pem, text.data(), static_cast<int>(text.size()));
    const Server& server = Server::start({{200, ""}});
    Client client(
        server.options(Json{{"type", "service_account"}, {"client_email", "sa@p"}, {"private_key", text}}.dump()));
    client.get(Api::kCompute, "x");
    EXPECT_EQ(client.account(), "sa@p");

    const Strings parts = split(split(server.token_requests.at(0).body, '=').back(), '.');
    std::string claims;
    std::string signature;
    ASSERT_TRUE(absl::WebSafeBase64Unescape(parts.at(1), &claims) &&
                absl::WebSafeBase64Unescape(parts.at(2), &signature));
    EXPECT_EQ(Json::parse(claims)["aud"].text(), "http://" + server.authority() + "/token");
    const std::string signed_text = parts[0] + "." + parts[1];
    EVP_MD_CTX* context = EVP_MD_CTX_new();
    EVP_DigestVerifyInit(context, nullptr, EVP_sha256(), nullptr, key);
    EXPECT_EQ(EVP_DigestVerify(context, reinterpret_cast<const unsigned char*>(signature.data()), signature.size(),
                               reinterpret_cast<const unsigned char*>(signed_text.data()), signed_text.size()),
              1);
  });
}

TEST(GoogleClient, NamesWhatIsWrongWithItsCredentials) {
  sealed([] {
    const Server& server = Server::start({{200, ""}});
    const auto complaint = [](const ClientOptions& options) {
      const Error error = thrown_by([&] { Client(options).get(Api::kCompute, "x"); });
      EXPECT_EQ(error.kind(), ErrorKind::kUnauthenticated);
      return std::string(error.what());
    };
    EXPECT_THAT(complaint(server.options("{oops")), HasSubstr("key.json: not valid JSON"));
    EXPECT_THAT(complaint(server.options(R"({"type": "external_account"})")),
                HasSubstr("of the type \"external_account\""));
    EXPECT_THAT(complaint(server.options(R"({"type": "authorized_user"})")), HasSubstr("have no client_id"));
    EXPECT_THAT(complaint(server.options(R"({"type": "service_account", "client_email": "a", "private_key": "b"})")),
                HasSubstr("not an RSA key"));
    ClientOptions nowhere = server.options();
    nowhere.endpoints.metadata_host = "127.0.0.1:1";
    EXPECT_THAT(complaint(nowhere), HasSubstr("there are no Google Cloud credentials"));
    EXPECT_TRUE(server.calls.empty());
  });
}

TEST(GoogleClient, SendsNothingToAPeerThatItDoesNotTrust) {
  sealed([] {
    const KeyPair authority = make_authority("test");
    const KeyPair own = Issuer(authority).issue("localhost", CertificateUse::kServer);
    write_file(fs::current_path() / "right", authority.certificate);
    write_file(fs::current_path() / "wrong", make_authority("other").certificate);
    write_file(fs::current_path() / "own", own.certificate + own.private_key);
    const Server& server =
        Server::start({{200, ""}}, TlsContext::for_server(fs::current_path() / "own", fs::current_path() / "own"));
    const auto outcome = [&](const char* trusted, const char* host) {
      ClientOptions options = server.options(kUser);
      options.caller.variables["CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE"] = fs::current_path() / trusted;
      for (auto& [name, url] : options.endpoints.overrides) url = replace_all(url, "localhost", host);
      return std::string(thrown_by([&] { Client(options).get(Api::kCompute, "x"); }).what());
    };
    EXPECT_THAT(outcome("wrong", "localhost"), HasSubstr("is not trusted"));
    EXPECT_THAT(outcome("right", "127.0.0.1"), HasSubstr("is not trusted"));
    EXPECT_TRUE(server.token_requests.empty());
    EXPECT_EQ(outcome("right", "localhost"), "nothing was thrown");
  });
}

TEST(GoogleEndpoints, TakeAnOverrideWithOrWithoutItsVersion) {
  EXPECT_EQ(Endpoints().base_url(Api::kComputeBeta), "https://compute.googleapis.com/compute/beta/");
  const CallerScope scope(Caller{{{"CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE", " http://a/compute/v1 "},
                                  {"CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE", "http://b/storage/v1/"},
                                  {"CLOUDSDK_API_ENDPOINT_OVERRIDES_FILE", "http://c/file"}}});
  const Endpoints endpoints = Endpoints::from_environment();
  EXPECT_EQ(endpoints.base_url(Api::kComputeBeta), "http://a/compute/beta/");
  EXPECT_EQ(endpoints.base_url(Api::kStorageUpload), "http://b/upload/storage/v1/");
  EXPECT_EQ(endpoints.base_url(Api::kFile), "http://c/file/v1/");
}

TEST(GoogleErrors, AreSortedByTheirCauseBeforeTheirStatus) {
  const auto of_reply = [](int status, const std::string& reason) {
    return error_of_reply(status,
                          Json{{"error", {{"message", "m"}, {"errors", Json::list_of({{"reason", reason}})}}}}.dump());
  };
  EXPECT_EQ(of_reply(403, "rateLimitExceeded").kind(), ErrorKind::kTransient);
  EXPECT_EQ(of_reply(403, "quotaExceeded").kind(), ErrorKind::kQuota);
  EXPECT_EQ(of_reply(503, "ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS").kind(), ErrorKind::kNoCapacity);
  EXPECT_EQ(of_reply(400, "resourceInUseByAnotherResource").kind(), ErrorKind::kWrongState);
  EXPECT_EQ(of_reply(400, "invalid").kind(), ErrorKind::kInvalid);
  EXPECT_TRUE(is_disabled_api(of_reply(403, "accessNotConfigured")));
  EXPECT_FALSE(is_disabled_api(of_reply(403, "forbidden")));
  EXPECT_EQ(error_of_reply(502, "<html>").kind(), ErrorKind::kTransient);

  EXPECT_FALSE(error_of_operation(Json::parse(R"({"status": "DONE"})")));
  const Json both = Json::parse(
      R"({"error": {"errors": [{"code": "VM_MIN_COUNT_NOT_REACHED"}, {"code": "QUOTA_EXCEEDED", "message": "CPUS"}]}})");
  EXPECT_EQ(error_of_operation(both)->kind(), ErrorKind::kQuota);
  EXPECT_THAT(error_of_operation(both)->what(), HasSubstr("CPUS (QUOTA_EXCEEDED)"));
}

TEST(GoogleJson, ReadsForgivinglyAndLeavesOutWhatIsNull) {
  const Json reply = Json::parse(R"({"size": "10", "limit": 24.0, "list": [{"a": true}]})");
  EXPECT_EQ(reply["size"].number() + reply["limit"].number(), 34);
  EXPECT_TRUE(reply["list"].item(0)["a"].flag());
  EXPECT_EQ(reply["list"].item(5)["b"]["c"].text(), "");
  EXPECT_EQ((Json{{"a", if_set(0)}, {"b", {{"c", "d"}}}, {"e", Json::list(Strings())}}.dump()), R"({"b":{"c":"d"}})");
  EXPECT_EQ(thrown_by([] { Json::parse(std::string(100'000, '[') + std::string(100'000, ']')); }).kind(),
            ErrorKind::kInvalid);
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const std::string text = printable(bytes);
    RC_ASSERT(Json::parse(Json{{text, text}}.dump())[text].text() == text);
    const ErrorKind kind = thrown_by([&] { Json::parse(bytes); }).kind();
    RC_ASSERT(kind == ErrorKind::kInvalid || kind == ErrorKind::kCancelled);
  }));
}

}  // namespace
}  // namespace hostler::gce
