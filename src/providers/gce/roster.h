#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "proto/resolved.pb.h"
#include "providers/gce/json.h"

namespace hostler::gce {

struct Instance {
  std::string name;
  // Empty while it is not known whether, and where, the instance exists.
  std::string zone;
  std::string id;
  std::string status;
  std::string address;
  // Its placement policy's name.
  std::string policy;
  // Compute Engine tells it of some running instances.
  resolved::Place place;
  // In Unix seconds; 0 for none.
  int64_t maintenance_start = 0;
  int64_t maintenance_end = 0;

  static Instance of(const Json& resource);
  bool runs() const { return status == "RUNNING" || status == "STAGING" || status == "PROVISIONING"; }
};

// What is known of a cluster's instances. Compute Engine's lists lag, so a list only raises questions: whatever it says
// against the roster counts once instances.get, which does not lag, has said the same. Any thread may call it.
class Roster {
 public:
  struct Question {
    std::string name;
    // Empty for wherever the cluster has machines.
    std::string zone;
    // An answer is dropped if the machine has been made or deleted since.
    int64_t version = 0;
  };

  // It is taken to run until there is word of it.
  void expect(const std::string& name);
  // A request for it may or may not have taken effect.
  void doubt(const std::string& name);
  void note_made(Instance instance, int64_t now);
  void note_deleted(const std::string& name);

  std::vector<Question> take_list(const std::vector<Instance>& listed, int64_t now);
  // Those among the names whose place is not known.
  std::vector<Question> open_questions(const Strings& names) const;
  // Returns true for a second instance of a known name, in another zone, which is to be deleted.
  bool take_answer(const Question& question, const std::optional<Instance>& answer, int64_t now);

  std::optional<Instance> find(const std::string& name) const;
  // Without the doubtful.
  std::vector<Instance> instances() const;

 private:
  struct Entry {
    Instance instance;
    // When instances.get or an operation last spoke of it.
    int64_t confirmed = 0;
    bool listed = false;
  };

  Question ask(const std::string& name, const std::string& zone) const;

  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, int64_t> versions_;
  // The ids of deleted instances that lists may still show.
  std::set<std::string> deleted_;
};

}  // namespace hostler::gce
