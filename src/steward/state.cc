#include "steward/state.h"

#include <google/protobuf/util/time_util.h>

#include "base/crypto.h"
#include "base/error.h"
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
    CREATE TABLE rates (id INTEGER PRIMARY KEY, node_set TEXT NOT NULL, since INTEGER NOT NULL, price REAL NOT NULL,
      cpus INTEGER NOT NULL, memory_mib INTEGER NOT NULL, gpus INTEGER NOT NULL, machines INTEGER NOT NULL) STRICT;
  )",
          R"(
    CREATE TABLE faults (id INTEGER PRIMARY KEY, seconds INTEGER NOT NULL, fault TEXT NOT NULL) STRICT;
    CREATE TABLE samples (seconds INTEGER PRIMARY KEY, sample TEXT NOT NULL) STRICT;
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

void State::require_available(const std::string& series, const std::map<std::string, int>& stated) {
  std::map<int, std::string> claimants;
  for (const auto& [name, number] : stated) claimants[number] = name;
  for (const Strings& row : database_.query("SELECT name, number FROM numbers WHERE series = ?", series)) {
    const std::string& holder = row[0];
    const int number = std::stoi(row[1]);
    if (stated.contains(holder) && stated.at(holder) != number) {
      throw Error(ErrorKind::kInvalid,
                  fmt::format("{} has the {} {}, which cannot become {}", holder, series, number, stated.at(holder)));
    }
    if (claimants.contains(number) && claimants[number] != holder) {
      throw Error(ErrorKind::kInvalid, fmt::format("{} cannot have the {} {}, which was given to {}", claimants[number],
                                                   series, number, holder));
    }
  }
}

std::map<std::string, int> State::allocate(const std::string& series, const Strings& names, int first, int last,
                                           const std::map<std::string, int>& stated) {
  std::map<std::string, int> numbers;
  std::map<int, std::string> holders;
  const auto give = [&](const std::string& name, int number) {
    database_.query("INSERT INTO numbers VALUES (?, ?, ?)", series, name, number);
    numbers[name] = number;
    holders[number] = name;
  };
  database_.transaction([&] {
    for (const Strings& row : database_.query("SELECT name, number FROM numbers WHERE series = ?", series)) {
      numbers[row[0]] = std::stoi(row[1]);
      holders[numbers[row[0]]] = row[0];
    }
    require_available(series, stated);
    for (const auto& [name, number] : stated) {
      if (!numbers.contains(name)) give(name, number);
    }
    int next = first;
    for (const std::string& name : names) {
      if (numbers.contains(name)) continue;
      while (holders.contains(next)) ++next;
      if (next > last) throw Error(ErrorKind::kInvalid, fmt::format("no {} is left for {}", series, name));
      give(name, next);
    }
  });
  return numbers;
}

std::set<std::string> State::marks(const std::string& series) {
  const Strings lines = split_nonempty(value("marks." + series).value_or(""), '\n');
  return {lines.begin(), lines.end()};
}

void State::set_marks(const std::string& series, const std::set<std::string>& marks) {
  const std::string text = join(marks, "\n");
  if (value("marks." + series).value_or("") != text) set_value("marks." + series, text);
}

RateHistory State::rates() {
  RateHistory history;
  for (const Strings& row :
       database_.query("SELECT node_set, since, price, cpus, memory_mib, gpus, machines FROM rates ORDER BY id")) {
    history[row[0]].push_back({std::stoll(row[1]), std::stod(row[2]), std::stoi(row[3]), std::stoi(row[4]),
                               std::stoi(row[5]), std::stoi(row[6])});
  }
  return history;
}

int64_t State::rates_valid_until() { return std::stoll(value("rates_valid_until").value_or("0")); }

void State::add_rates(const RateHistory& rates, int64_t valid_until) {
  database_.transaction([&] {
    for (const auto& [node_set, list] : rates) {
      for (const Rate& rate : list) {
        database_.query("INSERT INTO rates VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", node_set, rate.since,
                        rate.price_per_hour, rate.cpus, rate.memory_mib, rate.gpus, rate.machines);
      }
    }
    set_value("rates_valid_until", std::to_string(valid_until));
  });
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
