#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"
#include "formats/scalars.h"

namespace hostler::cli {
namespace {

// As gcloud's --sort-by: keys with commas, each with ~ in front for descending order.
void sort_clusters(api::ClusterList& list, const std::string& keys) {
  using Key = std::function<std::string(const api::Cluster&)>;
  const auto time = [](const google::protobuf::Timestamp& t) {
    return fmt::format("{:012}{:09}", t.seconds(), t.nanos());
  };
  const std::map<std::string, Key> known{
      {"name", &api::Cluster::name},
      {"project", &api::Cluster::project},
      {"location", &api::Cluster::location},
      {"createtime", [&](const api::Cluster& cluster) { return time(cluster.create_time()); }},
      {"updatetime", [&](const api::Cluster& cluster) { return time(cluster.update_time()); }}};
  Strings given = split_nonempty(keys, ',');
  std::ranges::reverse(given);
  for (const std::string& word : given) {
    const bool descending = trim(word).starts_with('~');
    const auto key = known.find(fold(replace_all(word, "~", "")));
    if (key == known.end()) {
      throw Error(
          ErrorKind::kInvalid,
          fmt::format("--sort-by takes name, project, location, createTime and updateTime, not {}", quote(word)));
    }
    std::stable_sort(list.mutable_clusters()->begin(), list.mutable_clusters()->end(),
                     [&](const auto& a, const auto& b) {
                       return descending ? key->second(b) < key->second(a) : key->second(a) < key->second(b);
                     });
  }
}

std::string cluster_table(const api::ClusterList& list) {
  // Most people have one project and one location, and need not see them.
  const bool scoped = std::ranges::any_of(list.clusters(), [&](const api::Cluster& cluster) {
    return cluster.project() != kDefaultProject || cluster.location() != list.clusters(0).location();
  });
  std::vector<Strings> rows{{"NAME", "PROVIDER", "STATE", "NODES UP", "STATIC", "DYNAMIC", "CREATED"}};
  if (scoped) rows.back().insert(rows.back().end(), {"PROJECT", "LOCATION"});
  rows.back().emplace_back("DETAIL");
  for (const api::Cluster& cluster : list.clusters()) {
    const api::NodeCounts& nodes = cluster.nodes();
    rows.push_back({cluster.name(), cluster.provider(), lower(api::Cluster::State_Name(cluster.state())),
                    std::to_string(nodes.active()), std::to_string(nodes.static_nodes()),
                    std::to_string(nodes.dynamic_nodes()), format_time(cluster.create_time().seconds())});
    if (scoped) rows.back().insert(rows.back().end(), {cluster.project(), cluster.location()});
    rows.back().push_back(split(cluster.state_message(), '\n').front());
    if (!cluster.only_in_cloud()) continue;
    rows.back()[2] = "unmanaged";
    rows.back()[4] = rows.back()[5] = "-";
    rows.back().back() = fmt::format("id {}: {}", cluster.uid(), join(cluster.cloud_resources(), ", "));
  }
  return table(rows);
}

}  // namespace

int list(const Options& options) {
  const Client client(options);
  auto list = client.get<api::ClusterList>(
      "clusters", {{"filter", options.listing.filter}, {"provider", options.overrides.provider}});
  sort_clusters(list, options.listing.sort_by);
  if (options.listing.limit < 1) throw Error(ErrorKind::kInvalid, "--limit is at least 1");
  while (list.clusters_size() > options.listing.limit) list.mutable_clusters()->RemoveLast();
  if (print_structured(list, options.format)) return 0;
  if (!list.clusters().empty()) {
    fmt::print("{}", cluster_table(list));
  } else if (options.listing.filter.empty() && options.overrides.project.empty() && options.location.empty()) {
    remark("No clusters. Make one with: hostler deploy FILE");
  } else {
    remark("No cluster fits.");
  }
  return 0;
}

}  // namespace hostler::cli
