#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>

#include "base/files.h"
#include "base/text.h"

namespace hostler::agent {

// One of passwd, group, shadow and gshadow. Lines that are not edited stay as they are, and in their order.
class AccountTable {
 public:
  // A file that is missing stays so.
  explicit AccountTable(fs::path file);

  const std::list<Strings>& rows() const { return rows_; }
  // Null if there is none.
  const Strings* find(const std::string& name) const;
  // Replaces a row of the same name.
  void add(const Strings& row);
  void remove(const std::string& name);
  // Of a group's row, whose fourth field lists them. Those that are members already are not listed twice.
  void add_members(const std::string& group, const Strings& users);
  void remove_members(const std::string& group, const Strings& users);
  Strings members(const std::string& group) const;

  // Returns whether the file has changed.
  bool save() const;

 private:
  void set_members(const std::string& group, const Strings& users);

  fs::path file_;
  std::list<Strings> rows_;
  std::map<std::string, std::list<Strings>::iterator> by_name_;
  bool edited_ = false;
};

}  // namespace hostler::agent
