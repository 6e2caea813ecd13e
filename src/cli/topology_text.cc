#include "cli/topology_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "cli/output.h"
#include "director/node_text.h"
#include "spec/hostlist.h"

namespace hostler::cli {
namespace {

using Nodes = std::vector<const rpc::Node*>;

// Jobs take whole GPUs, so they say more of a node's use than its CPUs.
struct Use {
  explicit Use(const Nodes& nodes) {
    const bool gpus = std::ranges::any_of(nodes, [](const rpc::Node* node) { return node->gpus() > 0; });
    unit = gpus ? "GPUs" : "CPUs";
    for (const rpc::Node* node : nodes) {
      taken += gpus ? node->allocated_gpus() : node->allocated_cpus();
      total += gpus ? node->gpus() : node->cpus();
    }
  }

  std::string figures() const { return fmt::format("{}/{} {}", taken, total, unit); }
  std::string bar() const {
    constexpr int64_t kWidth = 8;
    const int64_t filled = total == 0 ? 0 : std::min(kWidth, ((taken * kWidth) + total - 1) / total);
    return fmt::format("[{}{}]", std::string(filled, '#'), std::string(kWidth - filled, '.'));
  }

  int64_t taken = 0;
  int64_t total = 0;
  const char* unit;
};

bool is_out(const rpc::Node& node) {
  return std::ranges::any_of(node.slurm_states(),
                             [](const std::string& state) { return state == "DRAIN" || state == "DOWN"; });
}

std::string condition(const rpc::Node& node) {
  if (director::is_silent(node)) return "unreachable";
  if (node.health() == rpc::Node::UNHEALTHY) return "unhealthy";
  if (node.state() != rpc::Node::ACTIVE) return lower(rpc::Node::State_Name(node.state()));
  if (is_out(node)) return "drained";
  return node.health() == rpc::Node::HEALTH_UNSPECIFIED ? "active" : lower(rpc::Node::Health_Name(node.health()));
}

std::string remarks(const rpc::Node& node) {
  Strings parts;
  if (node.has_maintenance_time()) parts.push_back("maintenance at " + format_time(node.maintenance_time().seconds()));
  const std::string& message = node.state_message().empty() ? node.slurm_reason() : node.state_message();
  if (!message.empty()) parts.push_back(split(message, '\n').front());
  return join(parts, "; ");
}

std::string summary(const Nodes& nodes) {
  Strings parts{counted(std::ssize(nodes), "node"), Use(nodes).figures() + " in use"};
  std::map<std::string, int> troubles;
  for (const rpc::Node* node : nodes) {
    if (const std::string word = condition(*node); word != "healthy" && word != "active") ++troubles[word];
    if (node->has_maintenance_time()) ++troubles["before maintenance"];
  }
  for (const auto& [word, count] : troubles) parts.push_back(fmt::format("{} {}", count, word));
  return join(parts, ", ");
}

// The nodes' lines share their columns, whatever headings come between them.
class Drawing {
 public:
  void add_heading(const std::string& text) { lines_.push_back({text, false}); }

  void add_nodes(const Nodes& nodes, const std::string& margin) {
    for (const rpc::Node* node : nodes) {
      const Use use({node});
      const std::string busy = node->has_gpu_use() ? fmt::format(", {}% busy", node->gpu_use()) : "";
      rows_.push_back({node->name(), node->place().host().empty() ? "-" : node->place().host(), condition(*node),
                       fmt::format("{} {}{}", use.bar(), use.figures(), busy), remarks(*node)});
      lines_.push_back({margin + (node == nodes.back() ? "└─ " : "├─ "), true});
    }
  }

  std::string text() const {
    const Strings cells = split(table(rows_), '\n');
    std::string text;
    size_t next = 0;
    for (const Line& line : lines_) text += line.start + (line.has_cells ? cells.at(next++) : "") + "\n";
    return text;
  }

 private:
  struct Line {
    std::string start;
    bool has_cells;
  };

  std::vector<Line> lines_;
  std::vector<Strings> rows_;
};

Nodes nodes_of(const api::Topology::SubBlock& sub_block) {
  Nodes nodes;
  for (const rpc::Node& node : sub_block.nodes()) nodes.push_back(&node);
  return nodes;
}

void add_block(const api::Topology::Block& block, Drawing& drawing) {
  Nodes all;
  for (const auto& sub_block : block.sub_blocks()) std::ranges::copy(nodes_of(sub_block), std::back_inserter(all));
  drawing.add_heading(fmt::format("Block {}: {}", block.id(), summary(all)));
  for (const auto& sub_block : block.sub_blocks()) {
    const bool last = &sub_block == &*block.sub_blocks().rbegin();
    const Nodes nodes = nodes_of(sub_block);
    drawing.add_heading(fmt::format("{} Sub-block {}: {}", last ? "└─" : "├─", sub_block.id(), summary(nodes)));
    drawing.add_nodes(nodes, last ? "   " : "│  ");
  }
}

}  // namespace

std::string topology_text(const api::Topology& topology, const std::string& cluster) {
  if (topology.blocks().empty() && topology.unplaced().empty()) return cluster + " has no compute nodes.\n";
  Drawing drawing;
  for (const api::Topology::Block& block : topology.blocks()) add_block(block, drawing);
  Nodes unplaced;
  Strings off;
  for (const rpc::Node& node : topology.unplaced()) {
    if (node.state() == rpc::Node::UNPROVISIONED && node.state_message().empty()) {
      off.push_back(node.name());
    } else {
      unplaced.push_back(&node);
    }
  }
  if (!unplaced.empty()) drawing.add_heading("No known place: " + summary(unplaced));
  drawing.add_nodes(unplaced, "");
  if (!off.empty()) drawing.add_heading("Without a machine: " + compress_hostlist(off));
  return drawing.text();
}

}  // namespace hostler::cli
