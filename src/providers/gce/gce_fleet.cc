#include "providers/gce/gce_fleet.h"

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "base/log.h"
#include "base/machine_layout.h"
#include "net/ssh.h"
#include "providers/gce/boot_script.h"
#include "providers/gce/bulk_insert.h"
#include "providers/gce/node_order.h"
#include "providers/gce/reach.h"
#include "spec/machines.h"

namespace hostler::gce {
namespace {

// The steward asks again as soon as it hears of a failure.
constexpr Duration kPauseAfterFault = 2s;
constexpr Duration kWaitForRefusal = 5s;

// Runs `work` again and again, leaving most of the time to other things, and more after a failure.
std::jthread repeat(Duration pause, std::function<void()> work, Duration first_pause) {
  return std::jthread([pause, first_pause, work = std::move(work)](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    Clock::duration next = first_pause;
    for (std::unique_lock lock(mutex); !never.wait_for(lock, stop, next, [&] { return stop.stop_requested(); });) {
      const auto began = Clock::now();
      try {
        work();
        next = pause + std::min<Clock::duration>(2 * (Clock::now() - began), 20s);
      } catch (const std::exception& error) {
        log("Compute Engine: {}", error.what());
        next = std::clamp<Clock::duration>(2 * next, pause, 15s);
      }
    }
  });
}

class GceFleet : public Fleet {
 public:
  explicit GceFleet(const fs::path& folder)
      : key_file_(folder / "link_key"), public_key_(kept_ssh_key(key_file_, "steward")) {
    make_folder(connections_, 0700);
  }

  void take_up(const std::shared_ptr<const resolved::Cluster>& cluster, const Strings& expected) override {
    const std::scoped_lock lock(mutex_);
    cluster_ = cluster;
    if (pool_) return pool_->add_zones(*cluster);
    pool_ = std::make_unique<NodePool>(*cluster);
    pool_->add_zones(*cluster);
    pool_->roster().expect(controller_name(*cluster));
    for (const std::string& name : expected) pool_->roster().expect(name);
    poller_ = repeat(2s, [this] { pool_->poll(); }, 0s);
    tidier_ = repeat(5s, [this] { pool_->tidy(); }, 5s);
  }

  std::vector<rpc::Machine> list_machines() override { return pool().machines(); }

  bool has_listed() override { return pool().has_polled(); }

  size_t batch_size() const override { return kMostInBulk; }

  Failures create_machines(const std::vector<rpc::MachineRequest>& requests) override {
    Strings names;
    for (const rpc::MachineRequest& request : requests) names.push_back(request.name());
    Failures failures;
    note_failure(failures, names, [&] { failures = create_missing(requests, names); });
    // A new service account's roles take a minute or two to arrive everywhere.
    const bool new_account = cluster()->generation() == 1 && Clock::now() - started_ < 2min;
    bool passing = false;
    bool missing = false;
    for (auto& [name, error] : failures) {
      if (error.kind() == ErrorKind::kDenied && new_account) error = Error(ErrorKind::kTransient, error.what());
      if (error.kind() == ErrorKind::kTransient) pool().roster().doubt(name);
      passing |= error.kind() == ErrorKind::kTransient;
      missing |= error.kind() == ErrorKind::kNotFound;
    }
    if (missing) pool().shared().distrust();
    if (!failures.empty()) pool().note_untidy();
    if (passing) std::this_thread::sleep_for(kPauseAfterFault);
    return failures;
  }

  Failures delete_machines(const Strings& names) override {
    Failures failures;
    note_failure(failures, names, [&] { failures = polled_pool().delete_machines(names); });
    if (!failures.empty()) std::this_thread::sleep_for(kPauseAfterFault);
    return failures;
  }

  void create_machine(const rpc::MachineRequest& request) override { throw_first(create_machines({request})); }
  void delete_machine(const std::string& name) override { throw_first(delete_machines({name})); }

  bool hands_over_later() const override { return true; }

  bool hand_over(const std::string& name, const std::function<std::string()>& credentials) override {
    return visit(name, [&](const RemoteShell& shell) { push_credentials(shell, credentials()); });
  }

  void renew_program(const std::string& name, const std::string& architecture) override {
    visit(name, [&](const RemoteShell& shell) { run_renewal(shell, renewal_script(*cluster(), architecture)); });
  }

  std::string read_console(const std::string& name) override {
    try {
      const std::optional<Instance> instance = pool().roster().find(name);
      return instance && !instance->zone.empty() ? serial_console(pool().client(), pool().path_of(*instance)) : "";
    } catch (const Error& error) {
      return std::string("its serial console cannot be read: ") + error.what();
    }
  }

  void reboot_machine(const std::string& name) override {
    pool().client().change({.path = own_instance(name) + "/reset"});
  }

  // The operation lasts until the instance runs on another host, so only a refusal is waited for.
  void report_faulty(const std::string& name, const std::string& behavior, const std::string& description) override {
    const Json reason{{"behavior", behavior.empty() ? "BEHAVIOR_UNSPECIFIED" : behavior},
                      {"description", if_set(description)}};
    Client& client = pool().client();
    Json operation =
        client.start({.path = own_instance(name) + "/reportHostAsFaulty",
                      .body = {{"disruptionSchedule", "IMMEDIATE"}, {"faultReasons", Json::list_of(reason)}}});
    poll_until(kWaitForRefusal, [&] {
      if (!is_done(operation)) operation = client.get(Api::kCompute, operation["selfLink"].text());
      return is_done(operation);
    });
    if (const auto error = is_done(operation) ? error_of_operation(operation) : std::nullopt) throw Error(*error);
  }

 private:
  // False while it cannot be logged in to.
  bool visit(const std::string& name, const std::function<void(const RemoteShell&)>& work) {
    const std::optional<Instance> instance = pool().roster().find(name);
    if (!instance || instance->zone.empty()) return false;
    const std::string path = pool().path_of(*instance);
    const std::optional<std::string> host_key = host_key_of(pool().client(), path);
    if (!host_key) return false;
    const std::string address =
        instance->address.empty() ? Instance::of(pool().client().get(Api::kCompute, path)).address : instance->address;
    const RemoteShell shell(link_target(name, address, *host_key, key_file_, connections_), connections_);
    try {
      work(shell);
    } catch (const Error& error) {
      shell.close();
      // sshd may be restarting with its new host keys. The boot limit ends the tries.
      throw Error(ErrorKind::kTransient, error.what());
    }
    shell.close();
    return true;
  }

  // Only what the roster has is known to bear the cluster's mark.
  std::string own_instance(const std::string& name) {
    polled_pool().settle_doubts({name});
    const std::optional<Instance> instance = pool().roster().find(name);
    if (!instance || instance->zone.empty()) throw Error(ErrorKind::kNotFound, name + " has no instance");
    return pool().path_of(*instance);
  }

  static void throw_first(const Failures& failures) {
    if (!failures.empty()) throw Error(failures.begin()->second);
  }

  std::shared_ptr<const resolved::Cluster> cluster() {
    const std::scoped_lock lock(mutex_);
    return cluster_;
  }

  NodePool& pool() {
    const std::scoped_lock lock(mutex_);
    if (!pool_) throw Error(ErrorKind::kTransient, "the steward is starting");
    return *pool_;
  }

  NodePool& polled_pool() {
    if (poll_until(5s, [this] { return pool().has_polled(); })) return pool();
    throw Error(ErrorKind::kTransient, "the controller cannot list its instances yet; the steward's log says why");
  }

  Failures create_missing(std::vector<rpc::MachineRequest> requests, const Strings& names) {
    NodePool& known = polled_pool();
    known.settle_doubts(names);
    const std::set<std::string> asked(names.begin(), names.end());
    std::set<std::string> there;
    Strings stopped;
    for (const rpc::Machine& machine : known.machines()) {
      if (!asked.contains(machine.name())) continue;
      if (machine.running() || machine.queued()) {
        there.insert(machine.name());
      } else {
        stopped.push_back(machine.name());
      }
    }
    if (!stopped.empty()) throw_first(known.delete_machines(stopped));
    std::erase_if(requests, [&](const rpc::MachineRequest& request) { return there.contains(request.name()); });
    return requests.empty() ? Failures() : order_nodes(known, *cluster(), requests, public_key_);
  }

  const fs::path key_file_;
  const std::string public_key_;
  const fs::path connections_ = fs::path(layout::kRun) / "nodes";
  const Clock::time_point started_ = Clock::now();

  std::mutex mutex_;
  std::shared_ptr<const resolved::Cluster> cluster_;
  std::unique_ptr<NodePool> pool_;
  std::jthread poller_;
  std::jthread tidier_;
};

}  // namespace

std::unique_ptr<Fleet> make_gce_fleet(const fs::path& folder) { return std::make_unique<GceFleet>(folder); }

}  // namespace hostler::gce
