#include "director/node_text.h"

#include <fmt/core.h>

#include "base/text.h"

namespace hostler::director {

std::string describe_failure(const rpc::Node& node) {
  // Slurm's one-line reason ends in the output's last line, which need not be told twice.
  const std::string& cause = node.state_message();
  const std::string last(trim(last_lines(trim(node.failure_output()), 1)));
  const bool repeats = !last.empty() && cause.ends_with(": " + last);
  const std::string headline =
      fmt::format("{} failed: {}", node.name(), repeats ? cause.substr(0, cause.size() - last.size() - 2) : cause);
  return node.failure_output().empty() ? headline : headline + "\n" + indent(node.failure_output(), "    | ");
}

bool is_silent(const rpc::Node& node) { return node.enrolled() && node.unreachable(); }

std::string host_trouble(const rpc::Node& node) {
  if (node.unreachable()) return node.enrolled() ? "unreachable: " + node.state_message() : "not installed";
  if (node.outdated()) return {};
  const bool is_being_mended = node.health() == rpc::Node::UNHEALTHY && node.state() == rpc::Node::REPAIRING;
  return is_being_mended && node.hardware_change().empty() ? node.state_message() : node.hardware_change();
}

}  // namespace hostler::director
