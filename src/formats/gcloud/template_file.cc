#include <fmt/core.h>

#include "base/text.h"
#include "formats/gcloud/templates.h"
#include "spec/machine_types.h"

namespace hostler::gcloud {
namespace {

// `place` is "projects/P/locations/ZONE/instances/CLUSTER".
std::string storage_lines(const Template& chosen, const std::string& place) {
  std::string lines = fmt::format(R"(storageResources:
  scratch:
    config:
      newLustre:
        lustre: {}-lustre
        filesystem: scratch
        capacityGb: {}
        perUnitStorageThroughput: {}  # MB/s for each TiB: 125, 250, 500 or 1000
)",
                                  place, chosen.lustre_gib, chosen.lustre_throughput);
  if (chosen.filestore_gib == 0) return lines;
  return lines + fmt::format(R"(  home:
    config:
      newFilestore:
        filestore: {}-filestore
        tier: ZONAL
        fileShares:
          - fileShare: nfsshare
            capacityGb: {}  # 1024 to 102400, in steps of 256
)",
                             place, chosen.filestore_gib);
}

std::string purchase_lines(const Template& chosen, const std::string& reservation, const std::string& zone) {
  if (chosen.purchase == resolved::RESERVATION_BOUND) {
    return fmt::format(R"(    # Put your reservation here. The local provider needs none, and takes any name.
    reservation: {}
    staticNodeCount: {}{}
)",
                       reservation, chosen.nodes,
                       chosen.machine_type.starts_with("a4x-") ? "  # whole racks: a multiple of 18" : "");
  }
  if (chosen.purchase == resolved::SPOT) {
    return fmt::format(R"(    zone: {}
    provisioningModel: SPOT  # may be taken back at any time
    staticNodeCount: {}
)",
                       zone, chosen.nodes);
  }
  return fmt::format(R"(    zone: {}
    provisioningModel: FLEX_START
    maxDuration: {}  # how long a machine may run: 10m to 7d
    maxDynamicNodeCount: {}  # made when jobs need them
)",
                     zone, kTemplateFlexDuration, chosen.nodes);
}

}  // namespace

std::string template_file(const Template& chosen, const std::string& project, const std::string& location) {
  const std::string name = replace_all(replace_all(replace_all(chosen.name, "-flex-start", ""), "-spot", ""), "-", "");
  const std::string zone = location + "-b";
  const resolved::Shape shape = shape_of(chosen.machine_type);
  return fmt::format(
      R"(# The template {template}: {nodes} {title} nodes ({purchase}).
# Edit this file, then run: hostler deploy FILE
name: {name}
zone: {zone}

networkResources:
  net:
    config:
      newNetwork:
        network: projects/{project}/global/networks/{name}-net

# This storage is made with the cluster, and deleted with it.
{storage}
loginNodes:
  count: 1
  zone: {zone}
  machineType: {login}

nodeSets:
  - id: compute
    machineType: {type}  # {cpus} vCPUs, {gib} GiB{gpus}
{bought}    bootDisk: {{type: hyperdisk-balanced, sizeGb: 100}}
    storageConfigs:  # the login node mounts these too
{mounts}    # startupScript: |
    #   echo "runs on each node before it takes jobs"

partitions:
  - id: main
    nodeSetIds: [compute]
)",
      fmt::arg("template", chosen.name), fmt::arg("nodes", chosen.nodes), fmt::arg("title", chosen.title),
      fmt::arg("purchase", purchase_name(chosen.purchase)), fmt::arg("name", name), fmt::arg("zone", zone),
      fmt::arg("project", project), fmt::arg("login", kTemplateLoginType), fmt::arg("type", chosen.machine_type),
      fmt::arg("storage",
               storage_lines(chosen, fmt::format("projects/{}/locations/{}/instances/{}", project, zone, name))),
      fmt::arg("cpus", shape.cpus()), fmt::arg("gib", shape.memory_mib() / 1024),
      fmt::arg("gpus", shape.gpu_count() == 0 ? "" : fmt::format(", {} {} GPUs", shape.gpu_count(), shape.gpu_type())),
      fmt::arg(
          "bought",
          purchase_lines(chosen, fmt::format("projects/{}/zones/{}/reservations/my-reservation", project, zone), zone)),
      fmt::arg("mounts",
               chosen.filestore_gib == 0
                   ? "      - {id: scratch, localMount: /home}\n"
                   : "      - {id: home, localMount: /home}\n      - {id: scratch, localMount: /scratch0}\n"));
}

}  // namespace hostler::gcloud
