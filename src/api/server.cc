#include "api/server.h"

#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "api/call.h"
#include "api/router.h"
#include "base/log.h"
#include "base/process.h"
#include "net/crash_points.h"
#include "net/socket.h"

namespace hostler::api {
namespace {

constexpr Duration kIdleLimit = 60s;
constexpr Duration kBetweenLooks = 2s;

std::atomic<bool> stop_asked = false;
extern "C" void ask_to_stop(int /*signal*/) { stop_asked = true; }

// Brings stopped clusters back. Returns whether there are any clusters.
bool keep_clusters(Backend& backend) {
  const auto records = backend.store.find({});
  for (const director::RecordPtr& record : records) {
    try {
      backend.operations.revive(*record);
    } catch (const std::exception& error) {
      log("{}: {}", record->ref().name, error.what());
    }
  }
  return !records.empty();
}

// The process would otherwise keep the memory of its busiest moment.
void return_freed_memory() { malloc_trim(0); }

// Answers on the folder's socket, on threads of its own.
class SocketServer {
 public:
  explicit SocketServer(Backend& backend) : backend_(backend) {
    write_file(backend.home.pid_file(), fmt::format("{}\n", getpid()));
    listener_ = listen_unix(backend.home.socket(), 0600);
    std::thread([this] { serve_connections(listener_, [this](Fd socket) { serve(std::move(socket)); }); }).detach();
  }

  void note_use() { last_use_ = Clock::now(); }
  bool idle() const { return in_use_.use_count() == 1 && Clock::now() - last_use_.load() > kIdleLimit; }

  // The threads use the caller's variables, so it must not return.
  [[noreturn]] void end_process() const {
    fs::remove(backend_.home.socket());
    fs::remove(backend_.home.pid_file());
    _exit(0);
  }

 private:
  void serve(Fd socket) {
    const auto held = in_use_;
    Stream stream(std::move(socket));
    serve_http(stream, route_connection(backend_, {}));
    note_use();
  }

  Backend& backend_;
  Fd listener_;
  std::atomic<Clock::time_point> last_use_ = Clock::now();
  // Each connection holds a copy.
  std::shared_ptr<bool> in_use_ = std::make_shared<bool>();
};

// Answers on TCP. Each connection has a thread, so their number is limited.
class NetworkServer {
 public:
  explicit NetworkServer(const ServeOptions& options) : most_connections_(options.most_connections) {
    if (!options.certificate_file.empty()) tls_ = TlsContext::for_server(options.certificate_file, options.key_file);
    try {
      listener_ = listen_on(options.listen, tls_ ? Reach::kAny : Reach::kLoopback);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInvalid) throw;
      throw Error(error.kind(), error.what(), "Pass --tls-cert and --tls-key, or listen on 127.0.0.1.");
    }
  }

  std::string url() const { return (tls_ ? "https://" : "http://") + own_endpoint(listener_).text(); }

  void start(Backend& backend) {
    std::thread([this, &backend] { admit_until_shut(listener_, [&](const Fd&) { return admit(backend); }); }).detach();
  }

 private:
  // Each connection holds a copy of one.
  using Tally = std::shared_ptr<bool>;
  static long count(const Tally& tally) { return tally.use_count() - 1; }

  ConnectionHandler admit(Backend& backend) const {
    // So many more are told why they are turned away.
    constexpr int kMostTurnedAway = 64;
    const bool admitted = count(admitted_) < most_connections_;
    if (!admitted && count(turned_away_) >= kMostTurnedAway) return {};
    return [this, &backend, admitted, held = admitted ? admitted_ : turned_away_](Fd socket) {
      serve(std::move(socket), backend, admitted);
    };
  }

  void serve(Fd socket, Backend& backend, bool admitted) const {
    const std::string address = peer_endpoint(socket).host;
    // Without an address, the peer has gone.
    if (address.empty()) return;
    send_at_once(socket);
    Stream stream(std::move(socket));
    stream.set_deadline(10s);
    if (tls_ && !stream.accept_tls(*tls_)) return;
    if (admitted)
      return serve_http(stream, route_connection(backend, {Peer::Way::kNetwork, address, tls_.has_value()}));
    const auto turn_away = [this](const HttpRequest&) {
      return error_response(
          {ErrorKind::kTransient, fmt::format("the server has {} connections already", most_connections_)}, false);
    };
    serve_http(stream, {turn_away, turn_away, kTeamServerName, true});
  }

  int most_connections_;
  std::optional<TlsContext> tls_;
  Fd listener_;
  Tally admitted_ = std::make_shared<bool>();
  Tally turned_away_ = std::make_shared<bool>();
};

Fd take_over(const Home& home) {
  std::optional<Fd> lock;
  // A command may start another on-demand director meanwhile.
  poll_until(30s, [&] {
    stop_director_if(home, [&](const std::string& name) {
      if (name != kTeamServerName) return true;
      throw Error(ErrorKind::kConflict,
                  fmt::format("another `hostler serve` has the state folder {}", home.path.string()),
                  "Stop it, or set HOSTLER_HOME to another folder.");
    });
    lock = try_lock(home.lock_file());
    return lock.has_value();
  });
  if (!lock) throw Error(ErrorKind::kConflict, "another director holds " + home.lock_file().string());
  return std::move(*lock);
}

}  // namespace

void stop_director_if(const Home& home, const std::function<bool(const std::string& name)>& unwanted) {
  Stream stream(connect_unix(home.socket()));
  if (!stream.socket()) return;
  auto director = Process::attach(peer_process(stream.socket()));
  std::string name;
  try {
    name = send_http(stream, {"GET", std::string(kOwnPrefix) + "health"}, 30s).server;
  } catch (const Error&) {
    // It is ending by itself.
    return;
  }
  if (unwanted(name) && director) director->stop(5s);
}

void run_director(const Home& home) {
  home.create();
  fs::current_path("/");
  std::optional<Fd> lock;
  // The lock of a director that was just killed lasts a moment longer than its socket.
  poll_until(5s, [&] {
    lock = try_lock(home.lock_file());
    return lock || connect_unix(home.socket());
  });
  if (!lock) return;

  offer_crash_points(home.path);
  Backend backend(home, std::nullopt);
  SocketServer server(backend);
  while (!server.idle() && fs::exists(home.lock_file())) {
    if (keep_clusters(backend)) server.note_use();
    if (backend.own_listener.close_if_unused()) server.note_use();
    return_freed_memory();
    std::this_thread::sleep_for(kBetweenLooks);
  }
  server.end_process();
}

void run_team_server(const Home& home, const ServeOptions& options,
                     const std::function<void(const std::string& url, bool has_tokens)>& announce) {
  NetworkServer network(options);
  home.create();
  fs::current_path("/");
  const Fd lock = take_over(home);
  Backend backend(home, options.team);
  const SocketServer server(backend);
  network.start(backend);
  for (const int number : {SIGINT, SIGTERM}) static_cast<void>(std::signal(number, ask_to_stop));
  announce(network.url(), !backend.tokens.list("").tokens().empty());
  while (!stop_asked && fs::exists(home.lock_file())) {
    keep_clusters(backend);
    backend.own_listener.close_if_unused();
    return_freed_memory();
    poll_until(kBetweenLooks, [] { return stop_asked.load(); });
  }
  log("stopping; the clusters go on");
  server.end_process();
}

}  // namespace hostler::api
