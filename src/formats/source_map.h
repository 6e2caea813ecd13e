#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "spec/faults.h"

namespace hostler {

// Where a value of the model was written.
struct Place {
  // In the model, as in a Fault.
  std::string path;
  // As the user spelled it, or a flag's name.
  std::string field;
  // 0 for a flag.
  int line = 0;
  // Another file than the source map's, or the flag that gave the field.
  std::string file;
  // Ends each message about it, such as where a variable got its value.
  std::string remark;

  Place child(const std::string& name, const std::string& spelling, int child_line) const;
};

// A kInvalid error with a line for each fault, and the same faults one by one.
class FaultyFile : public Error {
 public:
  struct Entry {
    Fault fault;
    int line;
  };

  FaultyFile(const std::string& message, std::vector<Entry> entries)
      : Error(ErrorKind::kInvalid, message), entries_(std::move(entries)) {}

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

// The side table from the model back to a file, and that file's faults.
class SourceMap {
 public:
  explicit SourceMap(std::string file) : file_(std::move(file)) {}

  void record(const Place& place) { places_[place.path] = place; }
  const Place* find(const std::string& path) const;

  // "FILE:LINE: FIELD: MESSAGE".
  std::string locate(const Place& place, const std::string& message) const;

  // Reports a fault that leaves the model's value as it is.
  void complain(const Place& place, std::string message);
  // Reports that a value could not be read, unless that is known already.
  void fail(const Place& place, std::string message);
  // No further fault is reported at this path or below it.
  void give_up_on(const std::string& path) { failed_.insert(path); }
  // Reports a fault of the model where it was written or, for something missing, at its nearest parent.
  void report(const Fault& fault);

  bool faulty() const { return !complaints_.empty(); }
  // Advice is costly, and only the first faults are shown.
  bool wants_advice() const;
  // One FaultyFile, in the file's order.
  void throw_if_faulty();

 private:
  struct Complaint {
    std::string file;
    int line;
    std::string text;
    Fault fault;
  };

  std::string file_;
  std::map<std::string, Place> places_;
  std::set<std::string> failed_;
  std::vector<Complaint> complaints_;
};

}  // namespace hostler
