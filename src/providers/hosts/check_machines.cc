#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/machine_layout.h"
#include "base/slurm_ports.h"
#include "providers/hosts/checks.h"
#include "spec/names.h"

namespace hostler::hosts {
namespace {

// auth/slurm's credentials live for a minute.
constexpr int kMostSkewSeconds = 30;

struct Release {
  std::string name;
  // Counts the releases, from 22.05.
  int64_t number = 0;
};

constexpr int kFirstWithSlurmAuth = 2;
constexpr int kFirstToTakeThreeOlder = 4;

std::optional<Release> parse_release(const std::string& version) {
  const Strings parts = split(version, '.');
  const auto year = parts.size() < 2 ? std::nullopt : parse_int(parts[0]);
  const auto month = parts.size() < 2 ? std::nullopt : parse_int(parts[1]);
  if (!year || !month || *year < 0 || *year > 99) return std::nullopt;
  // They came every nine months until 23.11, and come every May and November since.
  const int64_t number = *year < 22 ? -1 : *year == 22 ? 0 : (2 * (*year - 23)) + (*month > 5 ? 2 : 1);
  return Release{parts[0] + "." + parts[1], number};
}

// apt knows no version until its lists have been fetched, and a survey changes nothing.
std::optional<Release> release_of(const Facts& facts) {
  static const std::map<std::string, std::string> kPackaged{{"debian 11", "20.11"},    {"debian 12", "22.05"},
                                                            {"debian 13", "24.11"},    {"ubuntu 20.04", "19.05"},
                                                            {"ubuntu 22.04", "21.08"}, {"ubuntu 24.04", "23.11"}};
  if (!facts.slurm_version.empty()) return parse_release(facts.slurm_version);
  if (!facts.offered_slurm_version.empty()) return parse_release(facts.offered_slurm_version);
  return kPackaged.contains(facts.system) ? parse_release(kPackaged.at(facts.system)) : std::nullopt;
}

class MachineChecks {
 public:
  explicit MachineChecks(Inspection& inspection) : inspection_(inspection), controller_(inspection.controller()) {}

  void run() {
    for (const Surveyed& host : inspection_.hosts) {
      check_name(host);
      check_clock(host);
      check_release(host);
      if (!inspection_.is_ours(host)) check_vacancy(host);
      if (!host.facts.has_systemd && host.known == nullptr)
        warn(host, "no systemd, so hostler does not come back by itself after a reboot; deploy again then");
    }
    if (!controller_.facts.forwards) {
      fail(controller_, "its sshd forwards no connections, and hostler reaches the cluster through them",
           "Allow AllowTcpForwarding and AllowStreamLocalForwarding in its sshd_config.");
    }
    decide_confinement();
    for (const auto& [text, names] : warnings_)
      inspection_.told.warnings.push_back(fmt::format("{}: {}.", some_hosts(names), text));
  }

 private:
  void fail(const Surveyed& host, const std::string& message, const std::string& remedy) {
    inspection_.faults.add(host.name(), message, remedy);
  }

  void warn(const Surveyed& host, const std::string& message) { warnings_[message].push_back(host.name()); }

  void check_name(const Surveyed& host) {
    const std::string name = lower(host.name());
    if (is_word(name, "-_") && name.size() <= kLongestLabel && !name.starts_with('-') && name != "localhost" &&
        name != "all" && name != "default")
      return;
    inspection_.faults.add(host.host.destination(), fmt::format("Slurm cannot call a node {}", quote(host.name())),
                           "Give it another host name, with hostnamectl.");
  }

  void check_clock(const Surveyed& host) {
    const double skew = host.facts.clock_ahead_seconds - controller_.facts.clock_ahead_seconds;
    if (std::abs(skew) - host.facts.clock_doubt_seconds - controller_.facts.clock_doubt_seconds <= kMostSkewSeconds)
      return;
    const std::string message =
        fmt::format("its clock is {} {} the controller's, and Slurm refuses credentials from another time",
                    format_duration(std::lround(std::abs(skew))), skew > 0 ? "ahead of" : "behind");
    // One that is in the cluster already must not keep the others from an update.
    if (host.known != nullptr) return warn(host, message);
    fail(host, message, "Run `sudo timedatectl set-ntp true` on both.");
  }

  void check_release(const Surveyed& host) {
    const Facts& facts = host.facts;
    if (facts.slurm_version.empty() && !facts.has_apt)
      return fail(host, "it has no Slurm, and no apt to install it with",
                  "Install the controller's Slurm release on it.");
    const auto own = release_of(facts);
    const auto controllers = release_of(controller_.facts);
    if (!own)
      return warn(host, "which Slurm apt will install is not known; `sudo apt-get update` there lets hostler check it");
    const std::string has =
        fmt::format("{} Slurm {}", facts.slurm_version.empty() ? "apt would install" : "it has", own->name);
    if (own->number < 0) {
      return fail(host, has + ", and hostler needs 22.05 or later",
                  "Debian 12 and Ubuntu 24.04 have one; elsewhere, build Slurm into /usr/local.");
    }
    if (!controllers || controllers->number < 0 || controllers->number == own->number) return;
    const int64_t behind = controllers->number - own->number;
    const bool lacks_auth = inspection_.cluster.prefer_slurm_auth() && controllers->number >= kFirstWithSlurmAuth &&
                            own->number < kFirstWithSlurmAuth;
    if (behind < 0 || behind > (controllers->number >= kFirstToTakeThreeOlder ? 3 : 2) || lacks_auth) {
      return fail(host,
                  fmt::format("{}, which cannot work with the controller's {}{}", has, controllers->name,
                              lacks_auth ? " under auth/slurm" : ""),
                  "Install one Slurm release on all hosts. At least, the controller's must be the newest.");
    }
    if (host.known == nullptr)
      warn(host, fmt::format("{}, older than the controller's {}; Slurm allows that, but one release is safer", has,
                             controllers->name));
  }

  void check_vacancy(const Surveyed& host) {
    const Facts& facts = host.facts;
    const bool taken = facts.installed || !facts.slurm_traces.empty();
    const std::string holder =
        facts.installed
            ? fmt::format("it is in another hostler cluster, {}", quote(facts.installed->cluster()))
            : fmt::format("it has a Slurm set-up that is not hostler's ({})", join(facts.slurm_traces, ", "));
    if (taken && !inspection_.request.replace_slurm) {
      return fail(host, holder,
                  facts.installed
                      ? "Take it out of that cluster, or pass --replace-slurm to end that cluster's use of it."
                      : "Pass --replace-slurm to stop that Slurm and set its files aside until `hostler delete`.");
    }
    if (taken)
      warn(host, holder + (facts.installed ? ", which loses it"
                                           : "; that is stopped, with its jobs, and set aside until the host leaves"));
    if (facts.installed) return;
    std::vector<int> ports;
    if (&host == &controller_) ports.push_back(layout::kAgentHubPort);
    if (&host == &controller_ && !taken) ports.insert(ports.end(), {layout::kControllerPort, layout::kAccountingPort});
    if (host.computes && !taken) ports.push_back(layout::kNodePort);
    for (const int port : ports) {
      if (facts.listening.contains(port)) {
        fail(host, fmt::format("the port {} is in use", port),
             fmt::format("`sudo ss -ltnp sport = {}` there names the program.", port));
      }
    }
  }

  // Slurm has one way to track processes for all nodes.
  void decide_confinement() {
    const resolved::Cluster* before = inspection_.request.before;
    const bool was_unconfined = before != nullptr && before->unconfined();
    bool unconfined = inspection_.incomplete && was_unconfined;
    for (const Surveyed& host : inspection_.hosts) {
      if (!host.computes || host.facts.can_confine) continue;
      unconfined = true;
      if (!was_unconfined)
        warn(host,
             "no cgroups that Slurm can use, so no node of the cluster confines jobs to their cores, memory and GPUs");
    }
    inspection_.cluster.set_unconfined(unconfined);
  }

  Inspection& inspection_;
  const Surveyed& controller_;
  std::map<std::string, Strings> warnings_;
};

}  // namespace

void check_machines(Inspection& inspection) { MachineChecks(inspection).run(); }

}  // namespace hostler::hosts
