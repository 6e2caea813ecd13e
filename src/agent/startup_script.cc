#include "agent/startup_script.h"

#include "base/error.h"
#include "base/log.h"

namespace hostler::agent {

StartupScript::StartupScript(fs::path folder, fs::path log) : folder_(std::move(folder)), log_(std::move(log)) {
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
  if (!process_ && revision_ != orders.startup_revision()) start(orders);
  if (!process_) return;
  if (process_->wait(0ms)) {
    finish(process_->succeeded() ? "" : "the start-up script " + process_->exit_description());
  } else if (seconds_since(started_) > orders.startup_timeout_seconds()) {
    process_->kill_group();
    finish(fmt::format("the start-up script did not end within {} (startupScriptTimeout)",
                       format_duration(orders.startup_timeout_seconds())));
  }
}

std::string StartupScript::output() const { return tail_file(log_, 15); }

void StartupScript::start(const rpc::Orders& orders) {
  revision_ = orders.startup_revision();
  failure_.clear();
  if (orders.startup_script().empty()) return finish("");
  log("running the start-up script");
  // Not in folder_: /run may forbid programs.
  const fs::path script = log_.parent_path() / "startup-script";
  write_file(script, orders.startup_script(), {.mode = 0700});
  fs::remove(log_);
  try {
    process_ = Process::spawn_logged({.argv = {script}, .env = {"HOME=/root", "USER=root"}}, log_);
  } catch (const Error&) {
    const std::string& text = orders.startup_script();
    return finish("the start-up script's interpreter cannot be run: " + quote(text.substr(0, text.find('\n'))));
  }
  started_ = Clock::now();
  write_file(folder_ / "startup.process", process_->token());
}

void StartupScript::finish(const std::string& failure) {
  if (!failure.empty()) log("{}", failure);
  process_.reset();
  failure_ = failure;
  write_file(folder_ / "startup.outcome", revision_.value_or("") + "\n" + failure);
}

}  // namespace hostler::agent
