#include "agent/supervisor.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "agent/on_demand.h"
#include "agent/probe.h"
#include "base/error.h"
#include "base/log.h"

namespace hostler::agent {
namespace {

constexpr int kFalseStartsUntilFailed = 4;
constexpr Duration kUsualStart = 5s;
constexpr Duration kLongestStart = 2min;
constexpr Duration kGrace = 30s;
constexpr Duration kIdle = 60s;

}  // namespace

Supervisor::Supervisor(fs::path run_folder, fs::path log_folder)
    : run_folder_(std::move(run_folder)), log_folder_(std::move(log_folder)) {
  for (const auto& entry : fs::directory_iterator(run_folder_)) {
    if (entry.path().extension() != ".daemon") continue;
    const Strings record = split(read_file(entry.path()), '\n');
    states_[entry.path().stem()] = {
        .process = Process::recall(record.front()), .revision = record.back(), .started = Clock::now()};
  }
}

fs::path Supervisor::record_file(const std::string& name) const { return run_folder_ / (name + ".daemon"); }

fs::path Supervisor::output_file(const rpc::Daemon& daemon) const {
  return log_folder_ / (daemon.name() + (daemon.keeps_own_log() ? ".out" : ".log"));
}

Duration Supervisor::advance(const std::vector<rpc::Daemon>& ordered) {
  stop_unwanted(ordered);
  Duration sleep = kIdle;
  for (const rpc::Daemon& daemon : ordered) {
    State& state = states_[daemon.name()];
    if (served_on_demand_.contains(daemon.name())) {
      state.answers = true;
      continue;
    }
    if (state.process && state.process->wait(0ms)) note_end(daemon, state, state.process->exit_description());
    bool may_start = std::ranges::all_of(daemon.after(), [this](const auto& name) { return states_[name].answers; });
    if (!state.process && may_start && awaits_device(daemon, state)) {
      may_start = false;
      sleep = std::min<Duration>(sleep, 1s);
    }
    if (!state.process && may_start && Clock::now() >= state.next_start) start(daemon, state);
    if (state.process && !state.answers) state.answers = answers(daemon);

    if (state.process && !state.answers) {
      sleep = std::min(sleep,
                       std::clamp<Duration>(std::chrono::ceil<Duration>(Clock::now() - state.started) / 10, 5ms, 1s));
    } else if (!state.process && may_start) {
      sleep = std::min(sleep, std::max(0ms, std::chrono::ceil<Duration>(state.next_start - Clock::now())));
    }
  }
  return sleep;
}

bool Supervisor::awaits_device(const rpc::Daemon& daemon, State& state) {
  const auto missing = std::ranges::find_if_not(daemon.devices(), [](const auto& file) { return fs::exists(file); });
  if (state.missing_device.empty()) state.started = Clock::now();
  // Without NVIDIA's persistence daemon, the first program that asks for a GPU makes the devices.
  if (missing != daemon.devices().end() && Clock::now() >= next_gpu_query_ && find_program("nvidia-smi") &&
      (!gpu_query_ || gpu_query_->wait(0ms))) {
    gpu_query_ = Process::spawn({.argv = {"nvidia-smi", "-L"}}, {});
    next_gpu_query_ = Clock::now() + 5s;
  }
  state.missing_device = missing == daemon.devices().end() ? "" : *missing;
  return !state.missing_device.empty();
}

void Supervisor::stop_all(const Strings& first) {
  for (const std::string& name : first) {
    if (states_[name].process) stop(states_[name]);
  }
  stop_unwanted({});
}

// MariaDB hangs for good if it is signalled while it starts.
void Supervisor::stop(State& state) {
  if (!state.answers) {
    poll_until(std::chrono::ceil<Duration>(state.started + kUsualStart - Clock::now()),
               [&] { return state.process->wait(0ms) || answers(state.daemon); });
  }
  state.process->stop(kGrace);
}

void Supervisor::stop_unwanted(const std::vector<rpc::Daemon>& ordered) {
  for (auto& [name, state] : states_) {
    const auto daemon = std::ranges::find(ordered, name, &rpc::Daemon::name);
    if (daemon != ordered.end() && daemon->revision() == state.revision) continue;
    if (state.process) {
      log("stopping {}", name);
      stop(state);
      fs::remove(record_file(name));
    }
    state = {.revision = daemon != ordered.end() ? daemon->revision() : "", .restarts = state.restarts};
  }
}

void Supervisor::start(const rpc::Daemon& daemon, State& state) {
  log("starting {}", daemon.name());
  state.revision = daemon.revision();
  state.daemon = daemon;
  state.started = Clock::now();
  const gid_t gid = daemon.gid() != 0 ? daemon.gid() : daemon.uid();
  const auto as_daemon = [&](const auto& words) {
    return Command{.argv = {words.begin(), words.end()},
                   .env = {daemon.environment().begin(), daemon.environment().end()},
                   .uid = daemon.uid() == 0 ? std::nullopt : std::optional(daemon.uid()),
                   .gid = gid,
                   .timeout = 5min};
  };
  try {
    if (daemon.on_demand()) {
      serve_on_demand(daemon, output_file(daemon));
      served_on_demand_.insert(daemon.name());
      state.answers = true;
      return;
    }
    if (daemon.keeps_own_log()) {
      fs::remove(output_file(daemon));
      const Fd own_log = open_file(log_folder_ / (daemon.name() + ".log"), O_WRONLY | O_CREAT, 0640);
      checked(fchown(own_log.get(), daemon.uid(), gid), "hand over a log");
    }
    if (!daemon.prepare_command().empty()) run_checked(as_daemon(daemon.prepare_command()));
    state.process = Process::spawn_logged(as_daemon(daemon.command()), output_file(daemon));
    write_file(record_file(daemon.name()), state.process->token() + "\n" + state.revision);
  } catch (const Error& error) {
    if (state.process) state.process->kill_group();
    state.process.reset();
    note_end(daemon, state, fmt::format("could not be started: {}", error.what()));
  }
}

void Supervisor::note_end(const rpc::Daemon& daemon, State& state, const std::string& how) const {
  const bool had_settled = state.answers && Clock::now() - state.started > 5s;
  state.false_starts = had_settled ? 0 : state.false_starts + 1;
  // One that was killed from outside has not shown that it cannot start.
  const int doublings = state.process && state.process->was_killed() ? 1 : std::min(state.false_starts, 7);
  state.next_start = Clock::now() + (had_settled ? 0ms : 100ms * (1 << doublings));
  state.process.reset();
  state.answers = false;
  state.last_exit = how;
  ++state.restarts;
  log("{} {}; it last said:\n{}", daemon.name(), how, indent(tail_file(output_file(daemon), 3), "    "));
}

void Supervisor::forget_false_starts() {
  for (auto& [name, state] : states_) {
    state.false_starts = 0;
    state.next_start = {};
  }
}

std::vector<int> Supervisor::process_fds() const {
  std::vector<int> fds;
  for (const auto& [name, state] : states_) {
    if (state.process) fds.push_back(state.process->fd());
  }
  return fds;
}

void Supervisor::report(const std::vector<rpc::Daemon>& ordered, rpc::AgentReport& report) const {
  report.set_phase(rpc::AgentReport::READY);
  for (const rpc::Daemon& daemon : ordered) {
    const State& state = states_.at(daemon.name());
    rpc::DaemonReport& entry = *report.add_daemons();
    entry.set_name(daemon.name());
    entry.set_answers(state.answers);
    entry.set_restarts(state.restarts);
    entry.set_last_exit(state.last_exit);
    if (state.answers || report.phase() == rpc::AgentReport::FAILED) continue;
    if (!state.missing_device.empty()) {
      const bool overdue = Clock::now() - state.started > kLongestStart;
      report.set_phase(overdue ? rpc::AgentReport::FAILED : rpc::AgentReport::STARTING_DAEMONS);
      report.set_message(fmt::format("{} waits for the device {}", daemon.name(), state.missing_device));
    } else if (state.false_starts >= kFalseStartsUntilFailed) {
      report.set_phase(rpc::AgentReport::FAILED);
      report.set_message(fmt::format("{} does not stay up: it {}", daemon.name(), state.last_exit));
      report.set_output(tail_file(output_file(daemon), 10));
    } else if (state.process && Clock::now() - state.started > kLongestStart) {
      report.set_phase(rpc::AgentReport::FAILED);
      report.set_message(daemon.name() + " runs, but does not answer");
      report.set_output(tail_file(output_file(daemon), 10));
    } else if (report.phase() == rpc::AgentReport::READY) {
      report.set_phase(rpc::AgentReport::STARTING_DAEMONS);
      report.set_message("starting " + daemon.name());
    } else {
      continue;
    }
    report.set_daemon(daemon.name());
  }
}

}  // namespace hostler::agent
