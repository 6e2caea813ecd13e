#include "director/topology.h"

#include <map>

#include "spec/machines.h"
#include "spec/places.h"

namespace hostler::director {

api::Topology topology_of(const api::NodeList& list, const resolved::Cluster& cluster) {
  api::Topology topology;
  topology.set_used_by_slurm(tells_topology(cluster));
  std::map<std::string, api::Topology::Block*> blocks;
  std::map<std::pair<std::string, std::string>, api::Topology::SubBlock*> sub_blocks;
  for (const rpc::Node& node : list.nodes()) {
    if (!has_role(node, rpc::COMPUTE)) continue;
    const resolved::Place& place = node.place();
    if (place.block().empty()) {
      *topology.add_unplaced() = node;
      continue;
    }
    api::Topology::Block*& block = blocks[place.block()];
    if (block == nullptr) (block = topology.add_blocks())->set_id(place.block());
    api::Topology::SubBlock*& sub_block = sub_blocks[{place.block(), place.sub_block()}];
    if (sub_block == nullptr) (sub_block = block->add_sub_blocks())->set_id(place.sub_block());
    *sub_block->add_nodes() = node;
  }
  return topology;
}

}  // namespace hostler::director
