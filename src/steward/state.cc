#include "steward/state.h"

#include <google/protobuf/util/time_util.h>

#include "base/crypto.h"
#include "base/json.h"
#include "base/log.h"
#include "net/certificates.h"
#include "net/ssh.h"

namespace hostler::steward {
namespace {

using google::protobuf::util::TimeUtil;

constexpr int kEventsKept = 50'000;

Strings migrations() {
  return {R"(
    CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
    CREATE TABLE numbers (series TEXT, name TEXT, number INTEGER NOT NULL, PRIMARY KEY (series, name)) STRICT;
    CREATE TABLE machines (name TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
    CREATE TABLE events (id INTEGER PRIMARY KEY, microseconds INTEGER NOT NULL UNIQUE, event TEXT NOT NULL) STRICT;
  )"};
}

rpc::Secrets make_secrets() {
  const KeyPair authority = make_authority("hostler cluster");
  const SshKey host_key = make_ssh_key("hostler");
  rpc::Secrets secrets;
  secrets.set_authority_certificate(authority.certificate);
  secrets.set_authority_key(authority.private_key);
  secrets.set_controller_identity(random_hex(16));
  secrets.set_slurm_key(random_hex(64));
  secrets.set_ssh_host_private_key(host_key.private_key);
  secrets.set_ssh_host_public_key(host_key.public_key);
  return secrets;
}

}  // namespace

rpc::Event make_event(const std::string& subject, const std::string& message, bool warning) {
  log("{}: {}", subject, message);
  rpc::Event event;
  *event.mutable_time() = timestamp_now();
  event.set_subject(subject);
  event.set_message(message);
  event.set_warning(warning);
  return event;
}

State::State(const fs::path& file) : database_(file, migrations()) {}

std::optional<std::string> State::value(const std::string& key) {
  const auto rows = database_.query("SELECT value FROM settings WHERE key = ?", key);
  return rows.empty() ? std::nullopt : std::optional(rows[0][0]);
}

void State::set_value(const std::string& key, const std::string& value) {
  database_.query("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value);
}

rpc::Secrets State::secrets() {
  if (const auto stored = value("secrets")) return from_json<rpc::Secrets>(*stored);
  rpc::Secrets secrets = make_secrets();
  set_value("secrets", to_json(secrets));
  return secrets;
}

std::optional<resolved::Cluster> State::cluster(const char* which) {
  const auto stored = value(which);
  return stored ? std::optional(from_json<resolved::Cluster>(*stored)) : std::nullopt;
}

void State::save_cluster(const char* which, const resolved::Cluster& cluster) { set_value(which, to_json(cluster)); }

std::map<std::string, int> State::allocate(const std::string& series, const Strings& names, int first) {
  std::map<std::string, int> numbers;
  database_.transaction([&] {
    int next = first;
    for (const Strings& row : database_.query("SELECT name, number FROM numbers WHERE series = ?", series)) {
      numbers[row[0]] = std::stoi(row[1]);
      next = std::max(next, numbers[row[0]] + 1);
    }
    for (const std::string& name : names) {
      if (numbers.emplace(name, next).second)
        database_.query("INSERT INTO numbers VALUES (?, ?, ?)", series, name, next++);
    }
  });
  return numbers;
}

Records State::records() {
  Records records;
  for (const Strings& row : database_.query("SELECT name, record FROM machines")) {
    records[row[0]] = from_json<rpc::MachineRecord>(row[1]);
  }
  return records;
}

void State::save(const std::vector<rpc::MachineRecord>& records, const std::vector<rpc::Event>& events) {
  if (records.empty() && events.empty()) return;
  database_.transaction([&] {
    for (const auto& record : records) {
      database_.query("INSERT OR REPLACE INTO machines VALUES (?, ?)", record.name(), to_json(record));
    }
    // No two events share a time, so a reader that asks for those after its last misses none.
    for (const rpc::Event& event : events) {
      database_.query(
          "INSERT INTO events (microseconds, event) SELECT max(?, coalesce(max(microseconds) + 1, 0)), ? FROM events",
          TimeUtil::TimestampToMicroseconds(event.time()), to_json(event));
    }
    database_.query("DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - ?", kEventsKept);
  });
}

rpc::EventList State::events(const rpc::EventsRequest& request) {
  rpc::EventList list;
  for (const Strings& row : database_.query("SELECT * FROM (SELECT microseconds, event FROM events WHERE microseconds "
                                            "> ? ORDER BY 1 DESC LIMIT ?) ORDER BY 1",
                                            TimeUtil::TimestampToMicroseconds(request.after()), request.limit())) {
    rpc::Event& event = *list.add_events();
    event = from_json<rpc::Event>(row[1]);
    *event.mutable_time() = TimeUtil::MicrosecondsToTimestamp(std::stoll(row[0]));
  }
  return list;
}

}  // namespace hostler::steward
