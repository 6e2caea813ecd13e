#include "agent/health/health_watch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "base/health_checks.h"
#include "base/log.h"

namespace hostler::agent {
namespace {

Fd make_bell(const HealthFolder& folder) {
  make_folder(folder.path, 0700);
  make_folder(folder.stopped_jobs(), 0700);
  mkfifo(folder.bell().c_str(), 0600);
  return open_file(folder.bell(), O_RDWR | O_NONBLOCK);
}

// Leaves out one that is being written.
std::vector<fs::path> stopped_job_files(const HealthFolder& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder.stopped_jobs())) {
    if (parse_int(entry.path().filename().string())) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

// One that has failed is looked at again soon, so that it is back soon after its fault has gone.
Duration pause_after(const rpc::HealthOrders& orders, const rpc::HealthReport& report) {
  const int interval = orders.settings().interval_seconds();
  const Duration usual = interval > 0 ? interval * 1s : Duration(24h * 365);
  return checks::first_failure(report) != nullptr ? std::min<Duration>(usual, 20s) : usual;
}

}  // namespace

HealthWatch::HealthWatch(std::function<void()> on_news, HealthFolder folder)
    : on_news_(std::move(on_news)),
      folder_(std::move(folder)),
      bell_(make_bell(folder_)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

HealthWatch::~HealthWatch() {
  thread_.request_stop();
  ring();
}

void HealthWatch::ring() const { static_cast<void>(!write(bell_.get(), "!", 1)); }

void HealthWatch::follow(const rpc::HealthOrders& orders, bool starting) {
  const std::scoped_lock lock(mutex_);
  starting_ = starting;
  if (orders_ && orders_->SerializeAsString() == orders.SerializeAsString()) return;
  write_file(folder_.orders(), orders.SerializeAsString());
  orders_ = orders;
  findings_.reset();
  ring();
}

std::optional<rpc::HealthReport> HealthWatch::findings(const rpc::HealthOrders& orders) {
  const std::scoped_lock lock(mutex_);
  return orders_ && orders_->SerializeAsString() == orders.SerializeAsString() ? findings_ : std::nullopt;
}

rpc::HealthReport HealthWatch::examine(const rpc::HealthOrders& orders, bool starting) {
  const std::vector<fs::path> stopped = stopped_job_files(folder_);
  const ProbeSite site{folder_.path};
  std::vector<Probe> probes = quick_probes(orders, site, starting);
  const auto when = starting || !stopped.empty() ? model::HealthScript::ALWAYS : model::HealthScript::PERIODIC;
  std::ranges::move(slow_probes(orders, site, when), std::back_inserter(probes));
  rpc::HealthReport report = examiner_.run(probes, orders.settings().timeout_seconds() * 1s);
  for (const fs::path& file : stopped) {
    if (checks::first_failure(report) != nullptr) {
      report.add_stopped_jobs(file.filename());
    } else {
      fs::remove(file);
    }
  }
  return report;
}

void HealthWatch::take_stopped_jobs(rpc::HealthReport& report) {
  for (const fs::path& file : stopped_job_files(folder_)) {
    if (std::ranges::count(report.stopped_jobs(), file.filename().string()) > 0) continue;
    rpc::HealthReport before_job;
    before_job.ParseFromString(read_file(file));
    if (checks::first_failure(report) == nullptr) *report.mutable_results() = before_job.results();
    report.add_stopped_jobs(file.filename());
  }
}

void HealthWatch::publish(const rpc::HealthOrders& orders, rpc::HealthReport report) {
  const std::scoped_lock lock(mutex_);
  const bool outdated = orders_->SerializeAsString() != orders.SerializeAsString();
  if (outdated || (findings_ && findings_->SerializeAsString() == report.SerializeAsString())) return;
  const rpc::CheckResult* failure = checks::first_failure(report);
  const bool had_failed = findings_ && checks::first_failure(*findings_) != nullptr;
  if (failure != nullptr && !had_failed) log("{}", checks::describe(*failure));
  if (failure == nullptr && had_failed) log("the checks pass again");
  findings_ = std::move(report);
  on_news_();
}

void HealthWatch::run(const std::stop_token& stop) {
  Clock::time_point next_round = Clock::now() + 1h;
  while (!stop.stop_requested()) {
    pollfd rung{.fd = bell_.get(), .events = POLLIN};
    const auto wait = std::clamp<Duration>(std::chrono::ceil<Duration>(next_round - Clock::now()), 0ms, 1h);
    poll(&rung, 1, static_cast<int>(wait.count()));
    std::array<char, 256> rings{};
    static_cast<void>(!read(bell_.get(), rings.data(), rings.size()));

    std::unique_lock lock(mutex_);
    if (!orders_ || stop.stop_requested()) {
      next_round = Clock::now() + 1h;
      continue;
    }
    const rpc::HealthOrders orders = *orders_;
    const bool starting = starting_;
    std::optional<rpc::HealthReport> report = findings_;
    lock.unlock();
    try {
      const bool due = !report || Clock::now() >= next_round;
      if (due) report = examine(orders, starting);
      const int stopped = report->stopped_jobs_size();
      take_stopped_jobs(*report);
      if (due || report->stopped_jobs_size() > stopped) next_round = Clock::now() + pause_after(orders, *report);
      publish(orders, std::move(*report));
    } catch (const std::exception& error) {
      log("cannot check the machine's health: {}", error.what());
      next_round = Clock::now() + 5s;
    }
  }
}

}  // namespace hostler::agent
