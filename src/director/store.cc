#include "director/store.h"

#include "base/json.h"

namespace hostler::director {
namespace {

constexpr int kOperationsKept = 200;

Strings migrations() {
  return {R"(
    CREATE TABLE clusters (uid TEXT PRIMARY KEY, name TEXT NOT NULL, record TEXT NOT NULL) STRICT;
    CREATE UNIQUE INDEX clusters_by_name ON clusters (name);
    CREATE TABLE operations (
      sequence INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, cluster_uid TEXT, record TEXT NOT NULL) STRICT;
    CREATE INDEX operations_by_cluster ON operations (cluster_uid, sequence);
  )"};
}

}  // namespace

Store::Store(const fs::path& file) : database_(file, migrations()) {}

Strings Store::cluster_names() {
  Strings names;
  for (const Strings& row : database_.query("SELECT name FROM clusters ORDER BY name")) names.push_back(row[0]);
  return names;
}

std::optional<stored::Cluster> Store::cluster(const std::string& name) {
  const auto rows = database_.query("SELECT record FROM clusters WHERE name = ?", name);
  return rows.empty() ? std::nullopt : std::optional(from_json<stored::Cluster>(rows[0][0]));
}

void Store::save_cluster(const stored::Cluster& cluster) {
  database_.query("INSERT INTO clusters VALUES (?, ?, ?) ON CONFLICT (uid) DO UPDATE SET record = excluded.record",
                  cluster.resolved().uid(), cluster.resolved().name(), to_json(cluster));
}

void Store::begin(const stored::Cluster& cluster, const api::Operation& operation) {
  const std::string& uid = cluster.resolved().uid();
  database_.transaction([&] {
    save_cluster(cluster);
    database_.query("INSERT INTO operations (id, cluster_uid, record) VALUES (?, ?, ?)", operation.id(), uid,
                    to_json(operation));
    // Those of deleted clusters have no uid, and are trimmed alike.
    database_.query(R"(
      DELETE FROM operations WHERE sequence IN (
        SELECT * FROM (SELECT sequence FROM operations WHERE cluster_uid = ?1 ORDER BY 1 DESC LIMIT -1 OFFSET ?2) UNION
        SELECT * FROM (SELECT sequence FROM operations WHERE cluster_uid IS NULL ORDER BY 1 DESC LIMIT -1 OFFSET ?2)))",
                    uid, kOperationsKept);
  });
}

void Store::finish(const api::Operation& operation) {
  database_.transaction([&] {
    const auto rows = database_.query("UPDATE operations SET record = ? WHERE id = ? RETURNING cluster_uid",
                                      to_json(operation), operation.id());
    if (operation.verb() != "delete" || operation.has_error()) return;
    const std::string& uid = rows.at(0)[0];
    database_.query("UPDATE operations SET cluster_uid = NULL WHERE cluster_uid = ?", uid);
    database_.query("DELETE FROM clusters WHERE uid = ?", uid);
  });
}

std::optional<api::Operation> Store::operation(const std::string& id) {
  const auto rows = database_.query("SELECT record FROM operations WHERE id = ?", id);
  return rows.empty() ? std::nullopt : std::optional(from_json<api::Operation>(rows[0][0]));
}

std::vector<api::Operation> Store::operations(const std::string& cluster, int most) {
  std::vector<api::Operation> operations;
  for (const Strings& row : database_.query(R"(
      SELECT record FROM operations WHERE cluster_uid = (SELECT uid FROM clusters WHERE name = ?)
      ORDER BY sequence DESC LIMIT ?)",
                                            cluster, most)) {
    operations.push_back(from_json<api::Operation>(row[0]));
  }
  std::ranges::reverse(operations);
  return operations;
}

}  // namespace hostler::director
