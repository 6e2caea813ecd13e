#pragma once

#include <compare>
#include <map>
#include <string>
#include <string_view>

#include "base/text.h"
#include "spec/limits.h"

// Reads and changes Slurm's accounting database, through sacctmgr.
namespace hostler::slurm {

struct Subject {
  Holder kind;
  // An association's is its user's.
  std::string name;
  // An association's alone. The partition is in lower case, and empty for all.
  std::string account;
  std::string partition;

  auto operator<=>(const Subject&) const = default;
  // "QOS high", "user ada in account physics on partition gpu".
  std::string describe() const;
};

struct Entry {
  Limits limits;
  // Slurm's number for an association.
  std::string id;
};

using Books = std::map<Subject, Entry>;

// The commands whose output parse_books() takes.
Strings queries_for_books(const std::string& cluster);
Books parse_books(std::string_view output);
Books read_books(const std::string& cluster);

// In one process, which goes on after a command fails. Returns its complaints, if any.
std::string run_sacctmgr(const Strings& commands);

// Slurm does not look at waiting jobs again when a limit changes.
void start_scheduling_pass(const std::string& partition);

}  // namespace hostler::slurm
