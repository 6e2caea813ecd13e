#pragma once

#include <climits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "proto/steward.pb.h"
#include "steward/accounting/rates.h"
#include "store/database.h"

namespace hostler::steward {

using Records = std::map<std::string, rpc::MachineRecord>;

rpc::Event make_event(const std::string& subject, const std::string& message, bool warning = false);

// What the steward keeps on the controller's disk.
class State {
 public:
  explicit State(const fs::path& file);

  // Made at the first call.
  rpc::Secrets secrets();

  // What the director last sent, and what the machines were last ordered to run.
  static constexpr const char* kWanted = "wanted";
  static constexpr const char* kActive = "active";
  std::optional<resolved::Cluster> cluster(const char* which);
  void save_cluster(const char* which, const resolved::Cluster& cluster);

  // Each name's number in the series. A new name gets its `stated` one, or else the lowest from `first` to `last` that
  // was never given. If one cannot be had, this throws kInvalid and gives none.
  std::map<std::string, int> allocate(const std::string& series, const Strings& names, int first, int last = INT_MAX,
                                      const std::map<std::string, int>& stated = {});
  void require_available(const std::string& series, const std::map<std::string, int>& stated);

  // A set of one-line texts, which is written only when it changes.
  std::set<std::string> marks(const std::string& series);
  void set_marks(const std::string& series, const std::set<std::string>& marks);

  RateHistory rates();
  // The last time at which the stored rates were known to hold.
  int64_t rates_valid_until();
  void add_rates(const RateHistory& rates, int64_t valid_until);

  Records records();
  // Together or not at all.
  void save(const std::vector<rpc::MachineRecord>& records, const std::vector<rpc::Event>& events);
  rpc::EventList events(const rpc::EventsRequest& request);

  // For those who have a table or a setting of their own.
  Database& database() { return database_; }
  std::optional<std::string> value(const std::string& key);
  void set_value(const std::string& key, const std::string& value);

 private:
  Database database_;
};

}  // namespace hostler::steward
