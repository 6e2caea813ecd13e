#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proto/steward.pb.h"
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

  std::optional<resolved::Cluster> cluster();
  void save_cluster(const resolved::Cluster& cluster);

  // Each name's number in the series. A new name gets the next one from `first`; none is ever given twice.
  std::map<std::string, int> allocate(const std::string& series, const Strings& names, int first);

  Records records();
  // Together or not at all.
  void save(const std::vector<rpc::MachineRecord>& records, const std::vector<rpc::Event>& events);
  rpc::EventList events(const rpc::EventsRequest& request);

 private:
  std::optional<std::string> value(const std::string& key);
  void set_value(const std::string& key, const std::string& value);

  Database database_;
};

}  // namespace hostler::steward
