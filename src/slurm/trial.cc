#include "slurm/trial.h"

#include <fmt/core.h>

#include <functional>
#include <mutex>

#include "base/error.h"
#include "base/machine_settings.h"
#include "base/process.h"
#include "slurm/config.h"
#include "slurm/topology.h"
#include "spec/places.h"
#include "spec/settings.h"

namespace hostler::slurm {
namespace {

// The trial has no accounting, calls no node, and has no way to the real cluster's state or hooks.
std::string isolated(const std::string& configuration, const fs::path& folder) {
  std::string text =
      fmt::format("StateSaveLocation={0}/state\nSlurmctldPidFile={0}/state/pid\nSlurmctldPort=6827\nSlurmdPort=6828\n",
                  folder.string());
  for (const std::string& line : split_nonempty(configuration, '\n')) {
    const std::string key = lower(line.substr(0, line.find('=')));
    if (key == "statesavelocation" || key == "slurmctldpidfile" || key == "slurmctldlogfile" ||
        key == "accountingstoragetype" || key == "accountingstorageenforce" || key == "accountingstoragetres" ||
        key == "accountingstoreflags") {
      continue;
    }
    Strings words = split(replace_all(line, fmt::format("{}/nudge", kHookFolder), "/bin/true"), ' ');
    if (key == "partitionname") {
      std::erase_if(words, [](const std::string& word) {
        return lower(word).starts_with("qos=") || lower(word).starts_with("allowqos=");
      });
    }
    if (key == "nodename") {
      // slurmctld would spend seconds looking up each name that is not known yet.
      std::erase_if(words, [](const std::string& word) { return word.starts_with("State="); });
      words.emplace_back("State=FUTURE");
    }
    text += join(words, " ") + "\n";
  }
  return text;
}

Strings complaints_in(const std::string& log, const fs::path& folder) {
  Strings complaints;
  for (const std::string& line : split(replace_all(log, folder.string() + "/", ""), '\n')) {
    const size_t start = std::min(line.find("error: "), line.find("fatal: "));
    // The real controller has one.
    if (line.find("can only be used with SlurmDBD") != std::string::npos) continue;
    // A busy machine is no setting's fault.
    if (line.find("High latency for") != std::string::npos) continue;
    if (start != std::string::npos) complaints.emplace_back(trim(line.substr(line.find(' ', start))));
  }
  return complaints;
}

Strings complaints_about(const resolved::Cluster& cluster, const Installation& installation) {
  const TemporaryFolder scratch;
  const fs::path& folder = scratch.path();
  // Root writes beside what Slurm's user owns, never in it.
  make_folder(folder, 0755);
  const AccountIds slurm = slurm_account();
  make_folder(folder / "state", 0700, slurm.uid);
  write_file(folder / "slurm.conf", isolated(slurm_conf(cluster, installation), folder));
  // auth/slurm looks for its key beside slurm.conf.
  fs::create_symlink(fs::path(kConfigFolder) / "slurm.key", folder / "slurm.key");
  write_file(folder / "gres.conf", gres_conf(cluster));
  if (tells_topology(cluster)) write_file(folder / "topology.conf", topology_conf(machine_slots(cluster), {}));
  const Strings env{"SLURM_CONF=" + (folder / "slurm.conf").string()};
  Process trial = Process::spawn_logged(
      {.argv = {"slurmctld", "-D", "-c"}, .env = env, .uid = slurm.uid, .gid = slurm.gid}, folder / "log");
  const bool settled = poll_until(30s, [&] {
    return trial.wait(0ms) || read_file(folder / "log").find("Running as primary controller") != std::string::npos;
  });
  // A first answer shows that the scheduler's plugins have been loaded too.
  const bool answered = settled && !trial.wait(0ms) && run({.argv = {"sinfo", "-h"}, .env = env, .timeout = 3s}).ok;
  trial.kill_group();
  Strings complaints = complaints_in(printable(read_file(folder / "log")), folder);
  if (!answered) complaints.emplace_back("slurmctld does not start");
  return complaints;
}

std::string verdict(const resolved::Setting& setting, const std::string& complaint) {
  if (complaint.find("unrecognized key") != std::string::npos) return "has no such setting here";
  return fmt::format("rejects {}: {}", quote(setting.value()), complaint);
}

// Calls `visit` with each list of settings and a name for its place.
void for_each_list(resolved::Cluster& cluster, const std::function<void(Settings&, const std::string&)>& visit) {
  visit(*cluster.mutable_config(), "config");
  for (auto& partition : *cluster.mutable_partitions())
    visit(*partition.mutable_config(), fmt::format("partition {}: config", partition.id()));
  for (auto& set : *cluster.mutable_node_sets())
    visit(*set.mutable_config(), fmt::format("node set {}: config", set.id()));
}

}  // namespace

bool has_settings(const resolved::Cluster& cluster) {
  const auto has_config = [](const auto& part) { return !part.config().empty(); };
  return has_config(cluster) || std::ranges::any_of(cluster.partitions(), has_config) ||
         std::ranges::any_of(cluster.node_sets(), has_config);
}

void try_settings(const resolved::Cluster& cluster, const Installation& installation) {
  resolved::Cluster bare = cluster;
  for_each_list(bare, [](Settings& settings, const std::string&) { settings.Clear(); });

  // Its ports allow one trial at a time, and the last that passed is not repeated.
  static std::mutex mutex;
  static std::string passed;
  const std::scoped_lock lock(mutex);
  if (passed == revision(cluster, installation)) return;

  // Any first start complains of missing state; only what the settings add counts.
  const Strings usual = complaints_about(bare, installation);
  const auto new_complaints = [&](const resolved::Cluster& candidate) {
    Strings complaints = complaints_about(candidate, installation);
    std::erase_if(complaints, [&](const std::string& line) { return std::ranges::find(usual, line) != usual.end(); });
    return complaints;
  };
  const Strings complaints = new_complaints(cluster);
  if (complaints.empty()) {
    passed = revision(cluster, installation);
    return;
  }

  // Slurm stops at the first fault and seldom names its key. A setting is at fault if a complaint goes with it.
  Strings faults;
  Strings remaining = complaints;
  resolved::Cluster candidate = cluster;
  const auto deadline = Clock::now() + 1min;
  for (bool found = true; found && !remaining.empty();) {
    found = false;
    for_each_list(candidate, [&](Settings& settings, const std::string& place) {
      for (int i = 0; i < settings.size() && !found && Clock::now() < deadline; ++i) {
        const Settings all = settings;
        settings.erase(settings.begin() + i);
        Strings without = new_complaints(candidate);
        found = std::ranges::find(without, remaining.front()) == without.end();
        if (!found) {
          settings = all;
          continue;
        }
        faults.push_back(fmt::format("{}.{}: Slurm {} {}", place, all[i].key(), installation.version,
                                     verdict(all[i], remaining.front())));
        remaining = std::move(without);
      }
    });
  }
  if (!remaining.empty())
    faults.push_back(fmt::format("config: Slurm {} says: {}", installation.version, remaining.front()));
  throw Error(ErrorKind::kInvalid, join(faults, "\n"), "`man slurm.conf` lists this release's keys and values.");
}

}  // namespace hostler::slurm
