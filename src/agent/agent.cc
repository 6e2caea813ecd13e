#include "agent/agent.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <thread>

#include "agent/accounts.h"
#include "agent/boot.h"
#include "agent/hardware_watch.h"
#include "agent/health/health_watch.h"
#include "agent/logs.h"
#include "agent/machine/real_machine.h"
#include "agent/ordered_files.h"
#include "agent/preemption.h"
#include "agent/startup_script.h"
#include "agent/steward_link.h"
#include "agent/supervisor.h"
#include "base/crypto.h"
#include "base/error.h"
#include "base/health_checks.h"
#include "base/log.h"
#include "base/machine_layout.h"
#include "base/simulated_host.h"

namespace hostler::agent {
namespace {

// Lets a restarted agent look after the daemons while the steward is away.
fs::path orders_file() { return fs::path(layout::kRun) / "orders"; }

rpc::Daemon steward_daemon() {
  rpc::Daemon daemon;
  daemon.set_name("steward");
  for (const char* word : {layout::kProgram, "internal", "steward"}) daemon.add_command(word);
  // Each of its many threads would in time hoard up to 240 kB of freed blocks. The small ones matter for speed.
  daemon.add_environment("GLIBC_TUNABLES=glibc.malloc.tcache_max=128");
  // Whatever replaces either restarts the agent, and the steward must follow.
  daemon.set_revision(fingerprint(fmt::format("{} {}", ProgramWatch::written().time_since_epoch().count(),
                                              read_file_if_present(layout::kSettings).value_or(""))));
  return daemon;
}

class Agent {
 public:
  Agent(bool controller, const ProgramWatch& program) : controller_(controller), program_(program) {
    if (auto settings = machine_settings()) machine_.emplace(std::move(*settings));
    if (const auto settings = machine_settings(); settings && settings->provider() == "hosts")
      hardware_.emplace([this] { eventfd_write(wake_.get(), 1); });
    if (const auto settings = machine_settings(); settings && settings->provider() == "gce")
      program_sha256_ = sha256_hex(read_file("/proc/self/exe"));
    if (const auto saved = read_file_if_present(orders_file())) orders_.ParseFromString(*saved);
    daemons_ = daemons_of(orders_);
  }

  [[noreturn]] void run() {
    std::thread([this] { link_.listen(); }).detach();
    if (const auto settings = machine_settings();
        settings && settings->computes() && !settings->metadata_host().empty()) {
      std::thread([this, settings] {
        await_preemption(settings->metadata_host());
        meet_preemption(settings->name());
      }).detach();
    } else if (fs::exists(fs::path(layout::kSimulatedHost) / simulated_host::kBell)) {
      std::thread([this, name = std::string(trim(read_file("/proc/sys/kernel/hostname")))] {
        await_simulated_preemption(layout::kSimulatedHost);
        meet_preemption(name);
      }).detach();
    }
    while (true) {
      if (program_.was_replaced()) {
        log("making way for another hostler");
        _exit(0);
      }
      rpc::AgentReport report;
      Duration sleep = advance(report);
      report.set_boot_id(boot_.id());
      report.set_program_sha256(program_sha256_);
      if (hardware_) hardware_->add_to(report);
      if (const std::scoped_lock lock(mutex_); notice_.preempted()) report.MergeFrom(notice_);
      if (!link_.report(report)) sleep = std::min<Duration>(sleep, 1s);
      wait(sleep);
      if (Clock::now() >= next_rotation_) {
        rotate_logs();
        next_rotation_ = Clock::now() + 1min;
      }
    }
  }

 private:
  // Daemons start only on a machine whose start-up script has succeeded.
  std::vector<rpc::Daemon> daemons_of(const rpc::Orders& orders) const {
    std::vector<rpc::Daemon> daemons;
    if (controller_) daemons.push_back(steward_);
    const bool started = fs::exists(started_marker_);
    for (const rpc::Daemon& daemon : orders.daemons()) {
      if (daemon.name() == "slurmd" && ((machine_ && machine_->lacks_home()) || awaits_checks())) continue;
      if (started || (daemon.aids_debugging() && !script_.failure().empty())) daemons.push_back(daemon);
    }
    return daemons;
  }

  // One that runs is left to run: its jobs are the steward's to judge.
  bool awaits_checks() const {
    if (!orders_.health().gates_slurmd() || fs::exists(checked_marker_)) return false;
    return !fs::exists(fs::path(layout::kRun) / "slurmd.daemon");
  }

  void advance_checks(rpc::AgentReport& report) {
    if (!orders_.has_health() || !fs::exists(started_marker_) || script_.process()) return;
    health_.follow(orders_.health(), awaits_checks());
    auto findings = health_.findings(orders_.health());
    if (!findings) return;
    if (awaits_checks() && checks::first_failure(*findings) == nullptr) write_file(checked_marker_, "");
    *report.mutable_health() = std::move(*findings);
  }

  void meet_preemption(const std::string& node) {
    evict_jobs(node, [this](const Strings& requeued) {
      const std::scoped_lock lock(mutex_);
      notice_.set_preempted(true);
      notice_.mutable_requeued_jobs()->Assign(requeued.begin(), requeued.end());
      eventfd_write(wake_.get(), 1);
    });
  }

  void take_new_orders() {
    const std::scoped_lock lock(mutex_);
    if (!arrived_) return;
    orders_ = std::move(*arrived_);
    arrived_.reset();
  }

  void prepare() {
    if (prepared_version_ == orders_.version()) return;
    if (machine_) orders_ = machine_->prepare(orders_);
    write_file(orders_file(), orders_.SerializeAsString(), {.mode = 0600});
    if (!machine_) {
      apply_accounts(orders_, "/etc");
      apply_files(orders_);
      if (orders_.make_homes()) make_homes(orders_);
    }
    supervisor_.forget_false_starts();
    prepared_version_ = orders_.version();
  }

  void advance_script() {
    script_.advance(orders_);
    if (script_.succeeded() && !fs::exists(started_marker_)) write_file(started_marker_, "");
  }

  Duration advance(rpc::AgentReport& report) {
    take_new_orders();
    report.set_orders_version(orders_.version());
    std::string failure;
    std::optional<StorageKeeper::Delay> storage;
    if (!orders_.version().empty()) {
      try {
        prepare();
        if (machine_) storage = machine_->advance_storage();
        if (!storage || script_.process()) advance_script();
        advance_checks(report);
        if (machine_) boot_.end_if(orders_.end_boot());
        daemons_ = daemons_of(orders_);
        failure = script_.failure();
      } catch (const std::exception& error) {
        failure = printable(error.what());
      }
    }
    Duration sleep = supervisor_.advance(daemons_);
    if (machine_) sleep = std::min(sleep, machine_->storage_interval());
    supervisor_.report(daemons_, report);
    if (machine_) report.set_ssh_host_key(machine_->ssh_host_key());
    if (orders_.version().empty()) {
      report.set_phase(rpc::AgentReport::PREPARING);
      report.set_message("waiting for orders");
    } else if (storage) {
      report.set_phase(storage->overdue ? rpc::AgentReport::FAILED : rpc::AgentReport::PREPARING);
      report.set_message(storage->message);
      report.clear_daemon();
      report.clear_output();
      return std::min<Duration>(sleep, 250ms);
    } else if (!failure.empty()) {
      report.set_phase(rpc::AgentReport::FAILED);
      report.set_message(failure);
      report.clear_daemon();
      report.set_output(script_.failure().empty() ? "" : script_.output());
    } else if (script_.process()) {
      report.set_phase(rpc::AgentReport::RUNNING_SCRIPT);
      report.set_message("running the start-up script");
      report.clear_daemon();
    } else if (awaits_checks() && report.phase() == rpc::AgentReport::READY) {
      report.set_phase(rpc::AgentReport::STARTING_DAEMONS);
      report.set_message("checking its health");
    }
    return script_.process() || !failure.empty() ? std::min<Duration>(sleep, 1s) : sleep;
  }

  // Until new orders come or a process ends.
  void wait(Duration limit) {
    std::vector<pollfd> watched{{.fd = wake_.get(), .events = POLLIN}};
    for (const int fd : supervisor_.process_fds()) watched.push_back({.fd = fd, .events = POLLIN});
    if (const auto& script = script_.process()) watched.push_back({.fd = script->fd(), .events = POLLIN});
    poll(watched.data(), watched.size(), static_cast<int>(limit.count()));
    eventfd_t count = 0;
    eventfd_read(wake_.get(), &count);
  }

  bool controller_;
  ProgramWatch program_;
  std::string program_sha256_;
  rpc::Daemon steward_ = controller_ ? steward_daemon() : rpc::Daemon();
  // Absent in a sandbox.
  std::optional<RealMachine> machine_;
  fs::path started_marker_ = fs::path(layout::kRun) / "started";
  fs::path checked_marker_ = fs::path(layout::kRun) / "checked";
  Boot boot_;
  Fd wake_{checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event")};
  std::mutex mutex_;
  std::optional<rpc::Orders> arrived_;
  std::optional<HardwareWatch> hardware_;
  HealthWatch health_{[this] { eventfd_write(wake_.get(), 1); }};
  // Part of every report once the machine is being preempted.
  rpc::AgentReport notice_;

  rpc::Orders orders_;
  std::string prepared_version_;
  std::vector<rpc::Daemon> daemons_;
  Clock::time_point next_rotation_;
  StartupScript script_{layout::kRun, log_file("startup"), fs::path(layout::kPrivate) / "runners"};
  Supervisor supervisor_{layout::kRun, layout::kLogs};
  StewardLink link_{[this](std::optional<rpc::Orders> orders) {
    const std::scoped_lock lock(mutex_);
    if (orders) arrived_ = std::move(orders);
    eventfd_write(wake_.get(), 1);
  }};
};

}  // namespace

void run_agent(bool controller, const ProgramWatch& program) {
  make_folder(layout::kRun, 0755);
  make_folder(layout::kLogs, 0755);
  Agent(controller, program).run();
}

}  // namespace hostler::agent
