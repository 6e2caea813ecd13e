#include "cli/flags/flags.h"

namespace hostler::cli {

void add_place_commands(const Flags& program) {
  Options& options = program.options();
  add_format(add_cluster_command(program, "topology", topology, "Draw where a cluster's nodes are, and how they fare",
                                 "Nodes of one sub-block are closest to each other, then those of one block."));

  const Flags drill = add_cluster_command(program, "fault", fault, "Cause a fault in a local cluster, as a drill",
                                          "Kinds:\n"
                                          "  crash NODE         its machine stops at once\n"
                                          "  gpu-ecc NODE       GPU 0 has uncorrected ECC errors, until a reboot\n"
                                          "  gpu-lost NODE      the last GPU of its physical host falls off the bus\n"
                                          "  preempt NODE       it gets a notice, and stops 30 seconds later\n"
                                          "  maintenance NODE   host maintenance is announced, and stops it\n"
                                          "  stockout NODESET   no new machine is to be had\n"
                                          "  clear TARGET       ends these for a node, a node set or the cluster\n\n"
                                          "Example:  hostler fault hello crash 'cpu-[0-1]'; hostler events hello -f");
  drill.required_text("KIND", options.fault, "", "One of those below");
  drill.required_text("TARGET", options.subject, "", "Nodes, which may have ranges, or a node set");
  drill.text("--in", options.notice, "TIME", "How long until the maintenance begins (default 5m)");
  add_format(drill);
}

}  // namespace hostler::cli
