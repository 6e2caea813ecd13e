#include "api/server.h"

#include <unistd.h>

#include <atomic>
#include <thread>

#include "api/routes.h"
#include "base/log.h"
#include "net/socket.h"

namespace hostler::api {
namespace {

constexpr Duration kIdleLimit = 60s;

// The lock of a director that was just killed lasts a moment longer than its socket.
std::optional<Fd> become_only_director(const Home& home) {
  std::optional<Fd> lock;
  poll_until(5s, [&] {
    lock = try_lock(home.lock_file());
    return lock || connect_unix(home.socket());
  });
  return lock;
}

// Brings stopped clusters back. Returns whether there are any clusters.
bool keep_clusters(director::Store& store, director::Operations& operations) {
  try {
    const Strings names = store.cluster_names();
    for (const std::string& name : names) operations.revive(name);
    return !names.empty();
  } catch (const std::exception& error) {
    log("{}", error.what());
    return true;
  }
}

}  // namespace

void run_director(const Home& home) {
  home.create();
  fs::current_path("/");
  const auto lock = become_only_director(home);
  if (!lock) return;
  director::Store store(home.database());
  // Still this program after its file has been rebuilt or removed.
  const ProviderSite site{.home = home.path, .program = "/proc/self/exe"};
  director::Operations operations(store, site);
  director::Deployer deployer(store, operations, site);
  director::Inspector inspector(store, operations, site);
  const Backend backend{deployer, inspector, operations};

  write_file(home.pid_file(), fmt::format("{}\n", getpid()));
  const Fd listener = listen_unix(home.socket(), 0600);
  std::atomic<Clock::time_point> last_use = Clock::now();
  // Each request holds a copy.
  const auto in_use = std::make_shared<bool>();
  std::thread([&] {
    serve_connections(listener, [&](const Fd& connection) {
      serve_http(connection, [&, held = in_use](const HttpRequest& request) { return route(request, backend); });
      last_use = Clock::now();
    });
  }).detach();

  while (Clock::now() - last_use.load() < kIdleLimit && fs::exists(home.lock_file())) {
    if (keep_clusters(store, operations) || in_use.use_count() > 1) last_use = Clock::now();
    std::this_thread::sleep_for(2s);
  }
  fs::remove(home.socket());
  fs::remove(home.pid_file());
  // The server's threads use this function's variables, so it must not return.
  _exit(0);
}

}  // namespace hostler::api
