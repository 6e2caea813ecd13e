#include "steward/why.h"

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "steward/explain.h"
#include "steward/health/explain_health.h"
#include "steward/health/fault_log.h"
#include "steward/places/explain_places.h"

namespace hostler::steward {
namespace {

std::string script_log(const rpc::Node& node, const rpc::MachineRecord& record, AgentHub& hub) {
  if (node.state() != rpc::Node::CREATING || !hub.report(record.identity())) return {};
  const rpc::LogReply reply = hub.read_logs(record.identity(), "startup", 10).value_or(rpc::LogReply());
  const auto log = std::ranges::find(reply.logs(), "startup", &rpc::Log::unit);
  return log == reply.logs().end() ? "" : printable(log->text());
}

}  // namespace

rpc::Explanation why(const std::string& subject, const StatusBoard::Posting& posting, AgentHub& hub, State& state) {
  if (!posting.book) throw Error(ErrorKind::kTransient, "the steward is starting");
  const resolved::Cluster& cluster = posting.book->cluster();
  const auto facts_of = [&](const rpc::Node& node) {
    const auto found = posting.records.find(node.name());
    const rpc::MachineRecord record = found == posting.records.end() ? rpc::MachineRecord() : found->second;
    return NodeFacts{node, record, script_log(node, record, hub)};
  };
  const auto& nodes = posting.status.nodes();
  if (const auto node = std::ranges::find(nodes, subject, &rpc::Node::name); node != nodes.end()) {
    const NodeFacts facts = facts_of(*node);
    rpc::Explanation answer = explain_node(facts, cluster.name());
    add_node_health(*node, facts.record, cluster.name(), faults_of_node(state, subject), answer);
    add_node_place(*node, cluster.name(), answer);
    return answer;
  }

  const auto job = slurm::read_job(subject);
  if (!job) throw Error(ErrorKind::kNotFound, "Slurm knows no job " + subject);
  JobFacts facts{.job = *job, .cluster = cluster};
  facts.budgets.assign(posting.status.budgets().begin(), posting.status.budgets().end());
  if (job->state == "PENDING") facts.limits = slurm::read_limits(*job);
  for (const rpc::Node* node : nodes_that_matter(*job, posting.status, cluster, posting.records)) {
    // Only the first is told in full, and asking an agent takes time.
    facts.nodes.push_back(facts.nodes.empty() ? facts_of(*node) : NodeFacts{*node});
  }
  rpc::Explanation answer = explain_job(facts);
  add_job_faults(faults_of_job(state, job->own_id), answer);
  add_job_maintenance(*job, posting.status, cluster, unix_seconds(), answer);
  return answer;
}

}  // namespace hostler::steward
