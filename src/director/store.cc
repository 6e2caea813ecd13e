#include "director/store.h"

#include "base/json.h"

namespace hostler::director {
namespace {

constexpr int kOperationsKept = 200;

std::vector<api::Operation> operations_of(const std::vector<Strings>& rows) {
  std::vector<api::Operation> operations;
  for (const Strings& row : rows) operations.push_back(from_json<api::Operation>(row[0]));
  return operations;
}

std::optional<api::Operation> operation_of(const std::vector<Strings>& rows) {
  return rows.empty() ? std::nullopt : std::optional(from_json<api::Operation>(rows[0][0]));
}

}  // namespace

template <typename... Values>
std::vector<Strings> Store::read(const char* sql, const Values&... values) {
  const std::scoped_lock lock(changing_);
  return database_.query(sql, values...);
}

Store::Store(Database& database) : database_(database) {
  for (const Strings& row : database_.query("SELECT uid FROM clusters")) load(row[0]);
}

void Store::load(const std::string& uid) {
  std::shared_ptr<Record> record;
  for (const Strings& row : database_.query(R"(
         SELECT record, EXISTS (SELECT * FROM operations o WHERE cluster_uid = uid AND o.record ->> '$.done' IS NULL)
         FROM clusters WHERE uid = ?)",
                                            uid)) {
    record = std::make_shared<Record>(Record{.cluster = from_json<stored::Cluster>(row[0]), .busy = row[1] == "1"});
    for (api::Operation& last : operations(uid, 1)) record->last = std::move(last);
  }
  const std::scoped_lock lock(reading_);
  if (record) {
    by_uid_[uid] = by_name_[{record->ref().name, uid}] = record;
  } else if (const auto gone = by_uid_.extract(uid)) {
    by_name_.erase({gone.mapped()->ref().name, uid});
  }
}

void Store::change(const std::string& uid, const std::function<void()>& write) {
  const std::scoped_lock lock(changing_);
  database_.transaction(write);
  load(uid);
}

std::vector<RecordPtr> Store::find(const ClusterRef& ref) const {
  std::vector<RecordPtr> found;
  const std::shared_lock lock(reading_);
  for (auto next = by_name_.lower_bound({ref.name, ""}); next != by_name_.end(); ++next) {
    const auto& [key, record] = *next;
    if (!ref.name.empty() && key.first != ref.name) break;
    if (ref.covers(record->cluster.project(), record->cluster.location())) found.push_back(record);
  }
  return found;
}

RecordPtr Store::cluster(const std::string& uid) const {
  const std::shared_lock lock(reading_);
  const auto found = by_uid_.find(uid);
  return found == by_uid_.end() ? nullptr : found->second;
}

void Store::save(const stored::Cluster& cluster) {
  database_.query("INSERT INTO clusters VALUES (?, ?, ?) ON CONFLICT (uid) DO UPDATE SET record = excluded.record",
                  cluster.resolved().uid(), cluster.resolved().name(), to_json(cluster));
}

void Store::edit_cluster(const std::string& uid, const std::function<void(stored::Cluster&)>& edit) {
  change(uid, [&] {
    const RecordPtr record = cluster(uid);
    if (!record) return;
    stored::Cluster edited = record->cluster;
    edit(edited);
    save(edited);
  });
}

void Store::begin(const stored::Cluster& cluster, const api::Operation& operation) {
  const std::string& uid = cluster.resolved().uid();
  change(uid, [&] {
    save(cluster);
    database_.query("INSERT INTO operations (id, cluster_uid, record) VALUES (?, ?, ?)", operation.id(), uid,
                    to_json(operation));
    // Those of deleted clusters have no uid, and are trimmed alike.
    database_.query(R"(
      DELETE FROM operations WHERE sequence IN (
        SELECT * FROM (SELECT sequence FROM operations WHERE cluster_uid = ?1 ORDER BY 1 DESC LIMIT -1 OFFSET ?2) UNION
        SELECT * FROM (SELECT sequence FROM operations WHERE cluster_uid IS NULL
                       ORDER BY record ->> '$.endTime' DESC LIMIT -1 OFFSET ?2)))",
                    uid, kOperationsKept);
  });
}

void Store::finish(const api::Operation& operation) {
  const std::string& uid = operation.cluster_uid();
  change(uid, [&] {
    database_.query("UPDATE operations SET record = ? WHERE id = ?", to_json(operation), operation.id());
    if (operation.verb() != "delete" || operation.has_error()) return;
    database_.query("UPDATE operations SET cluster_uid = NULL WHERE cluster_uid = ?", uid);
    database_.query("DELETE FROM clusters WHERE uid = ?", uid);
  });
}

void Store::hide(const std::string& operation_id) {
  database_.query("UPDATE operations SET hidden = 1 WHERE id = ?", operation_id);
}

std::optional<api::Operation> Store::operation(const std::string& id) {
  return operation_of(read("SELECT record FROM operations WHERE id = ? AND NOT hidden", id));
}

std::optional<api::Operation> Store::operation_for_request(const std::string& project, const std::string& request_id) {
  return operation_of(
      read("SELECT record FROM operations WHERE record ->> '$.project' = ? AND record ->> '$.requestId' = ?", project,
           request_id));
}

std::vector<api::Operation> Store::operations(const std::string& cluster_uid, int most) {
  auto operations = operations_of(
      read("SELECT record FROM operations WHERE cluster_uid = ? ORDER BY sequence DESC LIMIT ?", cluster_uid, most));
  std::ranges::reverse(operations);
  return operations;
}

std::vector<api::Operation> Store::operations_in(const std::string& project) {
  return operations_of(
      read("SELECT record FROM operations WHERE record ->> '$.project' = ? AND NOT hidden ORDER BY sequence", project));
}

std::vector<api::Operation> Store::unfinished_operations() {
  return operations_of(read("SELECT record FROM operations WHERE record ->> '$.done' IS NULL ORDER BY sequence"));
}

}  // namespace hostler::director
