#include "agent/machine/account_table.h"

#include <algorithm>
#include <set>

#include "agent/machine/system_files.h"

namespace hostler::agent {
namespace {

constexpr size_t kMembers = 3;

}  // namespace

AccountTable::AccountTable(fs::path file) : file_(std::move(file)) {
  Strings lines = split(read_file_if_present(file_).value_or(""), '\n');
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  for (const std::string& line : lines) {
    const auto row = rows_.insert(rows_.end(), split(line, ':'));
    if (row->size() > kMembers) by_name_.emplace(row->front(), row);
  }
}

const Strings* AccountTable::find(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &*found->second;
}

void AccountTable::add(const Strings& row) {
  remove(row.front());
  // NIS's "+" ends the local entries.
  const auto nis = by_name_.find("+");
  by_name_[row.front()] = rows_.insert(nis == by_name_.end() ? rows_.end() : nis->second, row);
  edited_ = true;
}

void AccountTable::remove(const std::string& name) {
  if (const auto entry = by_name_.extract(name)) {
    rows_.erase(entry.mapped());
    edited_ = true;
  }
}

Strings AccountTable::members(const std::string& group) const {
  const Strings* row = find(group);
  return row == nullptr ? Strings() : split_nonempty(row->at(kMembers), ',');
}

void AccountTable::set_members(const std::string& group, const Strings& users) {
  if (find(group) == nullptr || users == members(group)) return;
  by_name_.at(group)->at(kMembers) = join(users, ",");
  edited_ = true;
}

void AccountTable::add_members(const std::string& group, const Strings& users) {
  Strings all = members(group);
  std::set<std::string> present(all.begin(), all.end());
  std::ranges::copy_if(users, std::back_inserter(all), [&](const auto& user) { return present.insert(user).second; });
  set_members(group, all);
}

void AccountTable::remove_members(const std::string& group, const Strings& users) {
  const std::set<std::string> leaving(users.begin(), users.end());
  Strings all = members(group);
  std::erase_if(all, [&](const std::string& user) { return leaving.contains(user); });
  set_members(group, all);
}

bool AccountTable::save() const {
  if (!edited_ || !fs::exists(file_)) return false;
  std::string text;
  for (const Strings& row : rows_) text += join(row, ":") + "\n";
  return replace_content(file_, text);
}

}  // namespace hostler::agent
