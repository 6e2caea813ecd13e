#pragma once

#include <memory>
#include <optional>
#include <shared_mutex>

#include "proto/api.pb.h"
#include "proto/director.pb.h"
#include "spec/scope.h"
#include "store/database.h"

namespace hostler::director {

// A cluster at one moment. A change makes a new record.
struct Record {
  stored::Cluster cluster;
  // The newest.
  api::Operation last;
  // Some operation on it has yet to end.
  bool busy = false;

  const std::string& uid() const { return cluster.resolved().uid(); }
  // On request, or on its way there.
  bool stopped() const { return last.verb() == "stop" && !last.has_error(); }
  ClusterRef ref() const { return {cluster.project(), cluster.location(), cluster.resolved().name()}; }
};

using RecordPtr = std::shared_ptr<const Record>;

// Clusters, and the operations on them. Clusters are read from memory, so no reader waits for the disk.
class Store {
 public:
  explicit Store(Database& database);

  // Sorted by name.
  std::vector<RecordPtr> find(const ClusterRef& ref) const;
  // Null if it is gone.
  RecordPtr cluster(const std::string& uid) const;
  void edit_cluster(const std::string& uid, const std::function<void(stored::Cluster&)>& edit);

  // The intent to act: the cluster as it is to be, and the operation that gets it there.
  void begin(const stored::Cluster& cluster, const api::Operation& operation);
  // A delete that succeeded takes its cluster with it.
  void finish(const api::Operation& operation);
  // It then shows only among its cluster's operations.
  void hide(const std::string& operation_id);

  std::optional<api::Operation> operation(const std::string& id);
  std::optional<api::Operation> operation_for_request(const std::string& project, const std::string& request_id);
  // These are oldest first.
  std::vector<api::Operation> operations(const std::string& cluster_uid, int most);
  std::vector<api::Operation> operations_in(const std::string& project);
  std::vector<api::Operation> unfinished_operations();

 private:
  void save(const stored::Cluster& cluster);
  // Stores what `write` writes, and then takes the cluster as the database has it.
  void change(const std::string& uid, const std::function<void()>& write);
  void load(const std::string& uid);
  // Waits for a change to reach the memory too, or an operation would be done while its cluster is still as before.
  template <typename... Values>
  std::vector<Strings> read(const char* sql, const Values&... values);

  Database& database_;
  std::recursive_mutex changing_;
  mutable std::shared_mutex reading_;
  std::map<std::string, RecordPtr> by_uid_;
  // By name, then uid.
  std::map<std::pair<std::string, std::string>, RecordPtr> by_name_;
};

}  // namespace hostler::director
