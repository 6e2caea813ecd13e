#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/api.pb.h"
#include "proto/director.pb.h"
#include "store/database.h"

namespace hostler::director {

// The director's database: clusters, and the operations on them.
class Store {
 public:
  explicit Store(const fs::path& file);

  // Sorted.
  Strings cluster_names();
  std::optional<stored::Cluster> cluster(const std::string& name);
  void save_cluster(const stored::Cluster& cluster);

  // The intent to act: the cluster as it is to be, and the operation that gets it there.
  void begin(const stored::Cluster& cluster, const api::Operation& operation);
  // A delete that succeeded takes its cluster with it.
  void finish(const api::Operation& operation);
  std::optional<api::Operation> operation(const std::string& id);
  // Of the cluster that has this name now, oldest first.
  std::vector<api::Operation> operations(const std::string& cluster, int most);

 private:
  Database database_;
};

}  // namespace hostler::director
