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
constexpr Duration kLongestStart = 2min;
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
    const bool may_start =
        std::ranges::all_of(daemon.after(), [this](const auto& name) { return states_[name].answers; });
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

void Supervisor::stop_unwanted(const std::vector<rpc::Daemon>& ordered) {
  for (auto& [name, state] : states_) {
    const auto daemon = std::ranges::find(ordered, name, &rpc::Daemon::name);
    if (daemon != ordered.end() && daemon->revision() == state.revision) continue;
    if (state.process) {
      log("stopping {}", name);
      state.process->stop(30s);
      fs::remove(record_file(name));
    }
    state = {.revision = daemon != ordered.end() ? daemon->revision() : "", .restarts = state.restarts};
  }
}

void Supervisor::start(const rpc::Daemon& daemon, State& state) {
  log("starting {}", daemon.name());
  state.revision = daemon.revision();
  state.started = Clock::now();
  const std::optional<uid_t> uid = daemon.uid() == 0 ? std::nullopt : std::optional(daemon.uid());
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
      checked(fchown(own_log.get(), daemon.uid(), daemon.uid()), "hand over a log");
    }
    if (!daemon.prepare_command().empty()) {
      run_checked(
          {.argv = {daemon.prepare_command().begin(), daemon.prepare_command().end()}, .uid = uid, .timeout = 5min});
    }
    state.process = Process::spawn_logged({.argv = {daemon.command().begin(), daemon.command().end()}, .uid = uid},
                                          output_file(daemon));
    write_file(record_file(daemon.name()), state.process->token() + "\n" + state.revision);
  } catch (const Error& error) {
    if (state.process) state.process->kill_group();
    note_end(daemon, state, fmt::format("could not be started: {}", error.what()));
  }
}

void Supervisor::note_end(const rpc::Daemon& daemon, State& state, const std::string& how) const {
  const bool had_settled = state.answers && Clock::now() - state.started > 5s;
  state.false_starts = had_settled ? 0 : state.false_starts + 1;
  state.next_start = Clock::now() + (had_settled ? 0ms : 100ms * (1 << std::min(state.false_starts, 7)));
  state.process.reset();
  state.answers = false;
  state.last_exit = how;
  ++state.restarts;
  log("{} {}; it last said:\n{}", daemon.name(), how, indent(tail_file(output_file(daemon), 3), "    "));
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
    if (state.false_starts >= kFalseStartsUntilFailed) {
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
