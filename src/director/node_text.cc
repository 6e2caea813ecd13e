#include "director/node_text.h"

#include <fmt/core.h>

#include "base/text.h"

namespace hostler::director {

std::string describe_failure(const rpc::Node& node) {
  const std::string headline = fmt::format("{} failed: {}", node.name(), node.state_message());
  return node.failure_output().empty() ? headline : headline + "\n" + indent(node.failure_output(), "    | ");
}

}  // namespace hostler::director
