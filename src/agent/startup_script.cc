#include "agent/startup_script.h"

#include <fcntl.h>

#include "agent/runners.h"
#include "base/error.h"
#include "base/log.h"

namespace hostler::agent {
namespace {

constexpr const char* kHeading = "\n== runner ";

}  // namespace

StartupScript::StartupScript(fs::path folder, fs::path log, fs::path runner_folder)
    : folder_(std::move(folder)), log_(std::move(log)), runner_folder_(std::move(runner_folder)) {
  if (const auto outcome = read_file_if_present(folder_ / "startup.outcome")) {
    revision_ = outcome->substr(0, outcome->find('\n'));
    failure_ = outcome->substr(revision_->size() + 1);
  }
  // An earlier agent died while the script ran. Its status is lost, so it is ended here and run again.
  if (auto orphan = Process::recall(read_file_if_present(folder_ / "startup.process").value_or(""))) {
    orphan->kill_group();
  }
}

void StartupScript::advance(const rpc::Orders& orders) {
  if (revision_ != orders.startup_revision()) {
    // What still runs is no longer wanted, and its failure would pass for that of the new orders.
    if (process_) process_->kill_group();
    start(orders);
  }
  if (!process_) return;
  if (process_->wait(0ms)) {
    if (process_->succeeded()) return start_next();
    finish(step_ + " " + process_->exit_description());
  } else if (seconds_since(started_) > orders.startup_timeout_seconds()) {
    process_->kill_group();
    finish(fmt::format("{} did not end within {} (startupScriptTimeout)", step_,
                       format_duration(orders.startup_timeout_seconds())));
  }
}

std::string StartupScript::output() const {
  // What earlier runners printed would pass for the cause.
  const std::string tail = "\n" + tail_file(log_, 15) + "\n";
  const size_t heading = tail.rfind(kHeading);
  return last_lines(tail.substr(heading == std::string::npos ? 1 : tail.find('\n', heading + 1) + 1), 15);
}

void StartupScript::start(const rpc::Orders& orders) {
  revision_ = orders.startup_revision();
  failure_.clear();
  started_ = Clock::now();
  waiting_.assign(orders.runners().begin(), orders.runners().end());
  if (orders.startup_script().empty() && waiting_.empty()) return finish("");
  fs::remove(log_);
  if (orders.startup_script().empty()) return start_next();
  step_ = "the start-up script";
  // Not in folder_: /run may forbid programs.
  const fs::path script = log_.parent_path() / "startup-script";
  write_file(script, orders.startup_script(), {.mode = 0700});
  spawn({.argv = {script}, .env = {"HOME=/root", "USER=root"}}, orders.startup_script());
}

void StartupScript::start_next() {
  while (!waiting_.empty()) {
    const model::Runner runner = std::move(waiting_.front());
    waiting_.pop_front();
    step_ = "the start-up runner " + quote(runner.destination());
    try {
      write_all(open_file(log_, O_WRONLY | O_CREAT | O_APPEND).get(), kHeading + runner.destination() + "\n");
      if (const auto command = stage_runner(runner, runner_folder_)) return spawn(*command, runner.content());
    } catch (const std::exception& error) {
      return finish(fmt::format("{} failed: {}", step_, printable(error.what())));
    }
  }
  finish("");
}

void StartupScript::spawn(const Command& command, const std::string& script) {
  log("running {}", step_);
  try {
    process_ = Process::spawn_logged(command, log_);
  } catch (const Error&) {
    return finish(step_ + "'s interpreter cannot be run: " + quote(script.substr(0, script.find('\n'))));
  }
  write_file(folder_ / "startup.process", process_->token());
}

void StartupScript::finish(const std::string& failure) {
  if (!failure.empty()) log("{}", failure);
  process_.reset();
  failure_ = failure;
  write_file(folder_ / "startup.outcome", revision_.value_or("") + "\n" + failure);
}

}  // namespace hostler::agent
