#include "agent/machine/other_slurm.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "agent/machine/systemd.h"
#include "base/process.h"

namespace hostler::agent {
namespace {

using List = Journal::List;

struct Running {
  pid_t pid;
  pid_t parent;
  std::string name;
};

// Those of containers, and of local clusters' sandboxes, are not the machine's own.
std::vector<Running> own_processes() {
  std::vector<Running> found;
  const fs::path own_namespace = fs::read_symlink("/proc/self/ns/pid");
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto pid = parse_int(entry.path().filename().string());
    std::error_code gone;
    if (!pid || fs::read_symlink(entry.path() / "ns/pid", gone) != own_namespace) continue;
    const Fd file(open((entry.path() / "stat").c_str(), O_RDONLY | O_CLOEXEC));
    std::string stat(512, '\0');
    if (!file || read(file.get(), stat.data(), stat.size()) <= 0) continue;
    const size_t start = stat.find('(') + 1;
    const size_t end = stat.rfind(") ");
    found.push_back(
        {static_cast<pid_t>(*pid), std::stoi(split(stat.substr(end + 2), ' ').at(1)), stat.substr(start, end - start)});
  }
  return found;
}

Strings with_first(Strings words, const Strings& first) {
  words.insert(words.begin(), first.begin(), first.end());
  return words;
}

}  // namespace

Strings mask_slurm_units(const Journal& journal) {
  // The last are those of Google's images, which would reconfigure Slurm from a bucket.
  const Strings always{"slurmctld.service", "slurmd.service", "slurmdbd.service", "sackd.service", "munge.service"};
  Strings units = always;
  for (const char* unit : {"slurmrestd.service", "slurmcmd.timer", "slurm_reconfigure.timer", "slurm_load_bq.timer"}) {
    if (fs::exists(fs::path("/lib/systemd/system") / unit) || fs::exists(fs::path(kUnitFolder) / unit)) {
      units.emplace_back(unit);
    }
  }
  Strings active = active_units(units);
  journal.add(List::kStoppedUnits, active);
  if (!active.empty()) systemctl(with_first(active, {"stop"}));
  bool changed = false;
  for (const std::string& unit : units) changed |= journal.link(fs::path(kUnitFolder) / unit, "/dev/null");
  if (changed) systemctl({"daemon-reload"});
  return active;
}

Strings stop_stray_daemons() {
  Strings stopped;
  const std::vector<Running> processes = own_processes();
  for (const char* name : {"slurmd", "sackd", "slurmctld", "slurmdbd", "munged"}) {
    for (const Running& running : processes) {
      auto process = running.name == name ? Process::attach(running.pid) : std::nullopt;
      if (!process) continue;
      process->stop(30s);
      if (std::ranges::count(stopped, name) == 0) stopped.emplace_back(name);
    }
  }
  return stopped;
}

void restore_units(const Journal& journal) {
  const bool running = has_systemd();
  if (running) systemctl({"daemon-reload"});
  const Strings installed = journal.listed(List::kInstalledUnits);
  if (!installed.empty() && find_program("systemctl")) {
    systemctl(with_first(installed, running ? Strings{"disable", "--now"} : Strings{"disable"}));
  }
  const Strings stopped = journal.listed(List::kStoppedUnits);
  if (running && !stopped.empty()) systemctl(with_first(stopped, {"start", "--no-block"}));
}

void kill_jobs() {
  std::multimap<pid_t, pid_t> children;
  std::vector<pid_t> doomed;
  for (const Running& running : own_processes()) {
    children.emplace(running.parent, running.pid);
    if (running.name == "slurmstepd") doomed.push_back(running.pid);
  }
  for (size_t i = 0; i < doomed.size(); ++i) {
    const auto [first, last] = children.equal_range(doomed[i]);
    for (auto child = first; child != last; ++child) doomed.push_back(child->second);
    children.erase(first, last);
  }
  std::erase(doomed, getpid());
  std::vector<Process> ending;
  for (const pid_t pid : doomed) {
    if (auto process = Process::attach(pid)) ending.emplace_back(std::move(*process)).signal(SIGKILL);
  }
  // One that waits for a dead file server may never end.
  poll_until(10s, [&] { return std::ranges::all_of(ending, [](Process& process) { return process.wait(0ms); }); });
  // Its cgroup also holds what has left its parents.
  if (has_systemd()) run({.argv = {"systemctl", "kill", "--signal=KILL", "*slurmstepd.scope"}});
}

}  // namespace hostler::agent
