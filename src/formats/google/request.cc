#include "formats/google/request.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "formats/google/typed_config.h"
#include "formats/readers.h"

namespace hostler {
namespace {

using Json = nlohmann::ordered_json;

void retype(Json& holder, const ConfigMap& config, ConfigLevel level) {
  if (config.empty()) return;
  holder["config"] = typed_config(config, level);
  if (holder["config"].empty()) holder.erase("config");
}

}  // namespace

GoogleBody read_google_body(std::string_view text, const std::string& label) {
  if (text.size() > kLargestDocument) throw Error(ErrorKind::kInvalid, label + " is larger than 10 MB");
  const NodePtr root = parse_document(text, label);
  SourceMap sources(label);
  GoogleBody body{read_google_form(*root, sources)};
  sources.throw_if_faulty();
  drop_output_only(body.spec);
  move_partition_rules_to_fields(body.spec);
  return body;
}

std::string write_google_body(model::Cluster cluster, ApiVersion version) {
  move_partition_rules_to_config(cluster);
  hide_fields(cluster, version);
  if (version != ApiVersion::kAlpha || !cluster.orchestrator().has_slurm()) return to_json(cluster);

  const model::SlurmOrchestrator& slurm = cluster.orchestrator().slurm();
  Json whole = Json::parse(to_json(cluster));
  Json& written = whole["orchestrator"]["slurm"];
  retype(written, slurm.config(), ConfigLevel::kCluster);
  for (int i = 0; i < slurm.partitions_size(); ++i)
    retype(written["partitions"][i], slurm.partitions(i).config(), ConfigLevel::kPartition);
  for (int i = 0; i < slurm.node_sets_size(); ++i)
    retype(written["nodeSets"][i], slurm.node_sets(i).config(), ConfigLevel::kNodeSet);
  return whole.dump();
}

}  // namespace hostler
