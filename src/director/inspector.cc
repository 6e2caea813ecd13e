#include "director/inspector.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include "director/lookup.h"
#include "director/views.h"
#include "spec/machines.h"

namespace hostler::director {
namespace {

constexpr Duration kPatience = 15s;

const rpc::Node& find_node(const rpc::ClusterStatus& status, const std::string& cluster, const std::string& node) {
  const std::string in_full = fmt::format("{}-{}", cluster, node);
  Strings names;
  for (const rpc::Node& candidate : status.nodes()) {
    if (candidate.name() == node || candidate.name() == in_full) return candidate;
    names.push_back(candidate.name());
  }
  for (const rpc::Node& candidate : status.nodes()) {
    if (node == "login" && has_role(candidate, rpc::LOGIN)) return candidate;
    if (node == "controller" && candidate.role() == rpc::CONTROLLER) return candidate;
    // ssh passes on a host's name in lower case, and ssh-config calls it CLUSTER-HOST.
    const std::string own = lower(candidate.name());
    if (candidate.hardware().empty()) continue;
    if (lower(node) == own || lower(node) == fmt::format("{}-{}", cluster, own)) return candidate;
  }
  // A node with another number is another node, not a misspelling.
  const auto number = [](const std::string& name) { return name.substr(name.find_last_not_of("0123456789") + 1); };
  std::erase_if(names, [&](const std::string& name) { return number(name) != number(node); });
  const auto meant = closest(node.starts_with(cluster) || !status.nodes(0).hardware().empty() ? node : in_full, names);
  throw Error(ErrorKind::kNotFound, fmt::format("{} has no node {}", cluster, quote(node)),
              meant ? fmt::format("Did you mean {}?", *meant) : fmt::format("`hostler nodes {}` lists them.", cluster));
}

// The first that is in service, or else the first.
const rpc::Node& login_node(const rpc::ClusterStatus& status) {
  const auto takes_logins = [](const rpc::Node& node) { return has_role(node, rpc::LOGIN); };
  const auto active = std::ranges::find_if(
      status.nodes(), [&](const rpc::Node& node) { return takes_logins(node) && node.state() == rpc::Node::ACTIVE; });
  const auto found = active != status.nodes().end() ? active : std::ranges::find_if(status.nodes(), takes_logins);
  return found != status.nodes().end() ? *found : status.nodes(0);
}

rpc::ClusterStatus full_status(const StewardClient& steward) {
  rpc::ClusterStatus status = steward.informed_status(kPatience);
  if (status.nodes().empty()) {
    throw Error(ErrorKind::kFailed,
                status.problem().empty() ? "the controller has not been given the cluster" : status.problem(),
                "Deploy the cluster's file again.");
  }
  return status;
}

}  // namespace

StewardClient Inspector::steward_of(const stored::Cluster& cluster, Duration patience) const {
  return {make_provider(cluster.resolved(), site_), patience};
}

StewardClient Inspector::steward_for(const Record& record, const StewardFeature& feature) {
  StewardClient steward = steward_of(awake(record), kPatience);
  if (feature.is_in(full_status(steward))) return steward;
  throw Error(ErrorKind::kWrongState,
              fmt::format("an older hostler started this cluster, and it has no {}", feature.name),
              "A local cluster will once it has restarted, as after a reboot.");
}

const stored::Cluster& Inspector::awake(const Record& record) {
  // Until the stop has ended, its steward can tell what holds it up.
  if (record.last.done()) require_not_stopped(record);
  operations_.revive(record, kPatience);
  return record.cluster;
}

api::Cluster Inspector::summarise(const Record& record, bool live) {
  // Asked first: an operation that has ended is in the store by then.
  const auto under_way = operations_.under_way(record.uid());
  const RecordPtr fresh = store_.cluster(record.uid());
  const api::Operation last = !under_way.empty() ? under_way.front()->now() : fresh ? fresh->last : record.last;
  std::optional<rpc::ClusterStatus> status;
  std::string silence;
  try {
    if (live && !record.stopped()) status = steward_of(record.cluster, 0ms).status();
  } catch (const Error& error) {
    silence = printable(error.what());
  }
  api::Cluster view = cluster_summary(record.cluster, last, status);
  // The way to a real controller can fail too.
  if (!silence.empty() && has_real_machines(record.cluster.resolved()) && last.done() && !last.has_error())
    view.set_state_message(fmt::format("{}: {}", view.state_message(), silence));
  return view;
}

api::Cluster Inspector::summary(const Record& record) {
  operations_.revive(record);
  return summarise(record, true);
}

api::Cluster Inspector::describe(const Record& record, bool live) {
  const stored::Cluster& cluster = live && !record.stopped() ? awake(record) : record.cluster;
  api::Cluster view = summarise(record, live);
  add_details(cluster, *make_provider(cluster.resolved(), site_), view);
  return view;
}

bool Inspector::answers(const Record& record) const {
  try {
    steward_of(record.cluster, 0ms).status();
  } catch (const Error&) {
    return false;
  }
  return true;
}

api::NodeList Inspector::nodes(const Record& record, const std::string& known_version) {
  const StewardClient steward = steward_of(awake(record), kPatience);
  rpc::ClusterStatus status = known_version.empty() ? steward.fresh_status() : steward.status(known_version);
  if (status.nodes().empty()) status = full_status(steward);
  api::NodeList list;
  list.set_version(status.version());
  list.set_problem(status.problem());
  if (status.has_update_waits_until()) *list.mutable_update_waits_until() = status.update_waits_until();
  *list.mutable_nodes() = std::move(*status.mutable_nodes());
  return list;
}

rpc::EventList Inspector::events(const Record& record, const rpc::EventsRequest& request) {
  std::vector<rpc::Event> events;
  try {
    const rpc::EventList stewards = steward_of(awake(record), 3s).events(request);
    events.insert(events.end(), stewards.events().begin(), stewards.events().end());
  } catch (const Error&) {
    // The operations say why a cluster never came up. A follower must not skip what the steward has.
    if (request.has_after()) throw;
  }
  std::ranges::copy(operation_events(store_.operations(record.uid(), request.limit())), std::back_inserter(events));
  using google::protobuf::util::TimeUtil;
  const auto time_of = [](const rpc::Event& event) { return TimeUtil::TimestampToMicroseconds(event.time()); };
  std::erase_if(events, [&](const rpc::Event& event) {
    return time_of(event) <= TimeUtil::TimestampToMicroseconds(request.after());
  });
  std::ranges::stable_sort(events, {}, time_of);
  rpc::EventList list;
  list.mutable_events()->Assign(events.end() - std::min<ptrdiff_t>(std::ssize(events), request.limit()), events.end());
  return list;
}

rpc::LogList Inspector::logs(const Record& record, rpc::LogsRequest request) {
  const stored::Cluster& cluster = awake(record);
  const std::string controller = controller_name(cluster.resolved());
  if (request.node().empty() || request.node() == "controller") request.set_node(controller);
  const StewardClient steward = steward_of(cluster, 3s);
  try {
    if (request.node() != controller)
      request.set_node(find_node(full_status(steward), record.ref().name, request.node()).name());
    return steward.logs(request);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kTransient || request.node() != controller) throw;
  }
  rpc::LogList list;
  rpc::Log& console = *list.add_logs();
  console.set_node(controller);
  console.set_unit("agent");
  console.set_text(make_provider(cluster.resolved(), site_)->controller_console());
  return list;
}

rpc::Usage Inspector::usage(const Record& record, const rpc::UsageRequest& request) {
  return steward_of(awake(record), kPatience).usage(request);
}

rpc::Explanation Inspector::why(const Record& record, const std::string& subject) {
  const StewardClient steward = steward_of(awake(record), kPatience);
  // A host's name may start with a digit too.
  const bool job = !subject.empty() && std::isdigit(static_cast<unsigned char>(subject.front())) != 0 &&
                   std::ranges::count(machine_slots(record.cluster.resolved()), subject, &MachineSlot::name) == 0;
  rpc::WhyRequest request;
  request.set_subject(job ? subject : find_node(full_status(steward), record.ref().name, subject).name());
  return steward.why(request);
}

rpc::Node Inspector::await_logins(const stored::Cluster& cluster, const std::string& node) {
  const std::string& name = cluster.resolved().name();
  const StewardClient steward = steward_of(cluster, kPatience);
  rpc::Node found;
  const auto lacks_key = [&] { return has_real_machines(cluster.resolved()) && found.ssh_host_key().empty(); };
  poll_until(1min, [&] {
    const rpc::ClusterStatus status = full_status(steward);
    found = node.empty() ? login_node(status) : find_node(status, name, node);
    // Sandboxes share one key.
    if (!has_real_machines(cluster.resolved())) found.set_ssh_host_key(status.ssh_host_key());
    if (found.unreachable() || (found.enrolled() && !lacks_key())) return true;
    // Only its agent can vouch for a real machine's key, and has yet to after a restart.
    const bool runs = found.state() == rpc::Node::ACTIVE || found.role() == rpc::CONTROLLER;
    if (runs && found.state() != rpc::Node::FAILED && lacks_key()) return false;
    return found.state() != rpc::Node::CREATING || found.role() == rpc::CONTROLLER;
  });
  // A host has an sshd of its own.
  if (found.enrolled() && !lacks_key()) return found;
  // A controller takes logins whatever Slurm does, and one in trouble is one that people want to look at.
  const bool no_sshd = found.state() == rpc::Node::CREATING || found.state() == rpc::Node::UNPROVISIONED ||
                       (found.state() == rpc::Node::FAILED && found.dynamic()) || found.unreachable();
  if ((no_sshd && found.role() != rpc::CONTROLLER) || lacks_key()) {
    throw Error(ErrorKind::kFailed,
                fmt::format("{} takes no logins: {}", found.name(),
                            !found.state_message().empty() ? found.state_message()
                            : no_sshd                      ? "it has a machine only while jobs need it"
                                                           : "its agent has not told its SSH host key"),
                fmt::format("See `hostler why {} {}`.", name, found.name()));
  }
  return found;
}

api::SshAccess Inspector::ssh_access(const Record& record, const std::string& node) {
  const stored::Cluster& cluster = awake(record);
  api::SshAccess access;
  const rpc::Node found = await_logins(cluster, node);
  access.set_node(found.name());
  access.set_login(cluster.resolved().owner().login());
  access.set_host_key(found.ssh_host_key());
  return access;
}

void Inspector::require_certificates(const Record& record) {
  if (full_status(steward_of(awake(record), kPatience)).edition() > 0) return;
  throw Error(ErrorKind::kWrongState, "an older hostler started this cluster, and it takes no remote logins",
              "It will once it has restarted, as after a reboot. Until then, log in from the director's machine.");
}

Fd Inspector::connect_ssh(const Record& record, const std::string& node) {
  const stored::Cluster& cluster = awake(record);
  const auto provider = make_provider(cluster.resolved(), site_);
  const std::string machine = await_logins(cluster, node).name();
  Fd connection;
  // Its sshd, or the holder, may be restarting.
  const auto connects = [&] {
    try {
      connection = provider->connect_ssh(machine);
    } catch (const Error&) {
      return false;
    }
    return true;
  };
  return poll_until(5s, connects) ? std::move(connection) : provider->connect_ssh(machine);
}

api::FindingList Inspector::check_machine() const {
  api::FindingList list;
  for (api::Finding& finding : check_provider(nullptr, site_)) *list.add_findings() = std::move(finding);
  return list;
}

api::FindingList Inspector::doctor(const Record& record) {
  api::FindingList list;
  const std::string& name = record.cluster.resolved().name();
  const stored::Cluster& cluster = awake(record);
  for (api::Finding& finding : check_provider(&cluster.resolved(), site_)) *list.add_findings() = std::move(finding);
  for (api::Finding& finding : make_provider(cluster.resolved(), site_)->findings())
    *list.add_findings() = std::move(finding);
  try {
    add_cluster_findings(name, full_status(steward_of(cluster, kPatience)), list);
  } catch (const Error& error) {
    *list.add_findings() = make_finding("steward", false, error.what(), fmt::format("hostler logs {}", name));
  }
  return list;
}

}  // namespace hostler::director
