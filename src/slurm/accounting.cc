#include "slurm/accounting.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/process.h"
#include "slurm/change.h"

namespace hostler::slurm {
namespace {

// An account's row is an association's without a user, so one query shows both.
std::vector<const LimitRow*> columns(Holder holder) {
  std::vector<const LimitRow*> rows = limit_rows(holder);
  if (holder == Holder::kAssociation) rows.push_back(limit_rows(Holder::kAccount).front());
  return rows;
}

std::string format_of(const std::string& leading, Holder holder) {
  std::string format = "format=" + leading;
  for (const LimitRow* row : columns(holder)) format += "," + (row->key == "parent" ? "ParentName" : row->slurm_name);
  return format;
}

Limits parse_limits(std::span<const std::string> fields, const std::vector<const LimitRow*>& rows, Holder holder) {
  Limits limits;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (std::ranges::find(rows[i]->holders, holder) == rows[i]->holders.end()) continue;
    std::string value;
    try {
      value = normalise_limit(*rows[i], fields[i]);
    } catch (const Error&) {
      // Set by hand to something that no file can say. It differs from the file, and so is put back.
      value = fields[i];
    }
    if (!value.empty()) limits[rows[i]->key] = value;
  }
  return limits;
}

Command sacctmgr(const Strings& commands) {
  return {.argv = {"sacctmgr", "--immediate", "--noheader", "--parsable2"},
          // readline neither wraps its echo of a command nor decorates it.
          .env = {"TERM=dumb", "COLUMNS=100000"},
          .input = join(commands, "\n") + "\n",
          .timeout = 30min};
}

}  // namespace

std::string Subject::describe() const {
  if (kind == Holder::kQos) return "QOS " + name;
  if (kind == Holder::kAccount) return "account " + name;
  if (kind == Holder::kUser) return "user " + name;
  return fmt::format("user {} in account {}{}", name, account, partition.empty() ? "" : " on partition " + partition);
}

Strings queries_for_books(const std::string& cluster) {
  return {"show qos " + format_of("Name", Holder::kQos), "show user " + format_of("User", Holder::kUser),
          fmt::format("show assoc WOPLimits cluster={} {}", cluster,
                      format_of("ID,User,Account,Partition", Holder::kAssociation))};
}

Books parse_books(std::string_view output) {
  constexpr std::string_view kPrompt = "sacctmgr: ";
  const auto qos = columns(Holder::kQos);
  const auto user = columns(Holder::kUser);
  const auto association = columns(Holder::kAssociation);
  Books books;
  for (std::string& line : split(printable(output), '\n')) {
    while (line.starts_with(kPrompt)) line.erase(0, kPrompt.size());
    // The three tables differ in width.
    const Strings fields = split(line, '|');
    const std::span all(fields);
    if (fields.size() == 1 + qos.size()) {
      books[{Holder::kQos, fields[0]}] = {parse_limits(all.subspan(1), qos, Holder::kQos)};
    } else if (fields.size() == 1 + user.size()) {
      books[{Holder::kUser, fields[0]}] = {parse_limits(all.subspan(1), user, Holder::kUser)};
    } else if (fields.size() == 4 + association.size()) {
      const Subject subject = fields[1].empty() ? Subject{Holder::kAccount, fields[2]}
                                                : Subject{Holder::kAssociation, fields[1], fields[2], lower(fields[3])};
      books[subject] = {parse_limits(all.subspan(4), association, subject.kind), fields[0]};
    }
  }
  return books;
}

Books read_books(const std::string& cluster) {
  Command command = sacctmgr(queries_for_books(cluster));
  command.timeout = 2min;
  Books books = parse_books(run_checked(command));
  // An empty answer must not be taken for an empty database.
  if (!books.contains({Holder::kAccount, kRootAccount})) {
    throw Error(ErrorKind::kTransient, fmt::format("Slurm's accounting does not know the cluster {} yet", cluster));
  }
  return books;
}

std::string run_sacctmgr(const Strings& commands) {
  if (commands.empty()) return {};
  const SideEffect effect("sacctmgr " + join(commands, "; "));
  const RunResult result = run(sacctmgr(commands));
  if (result.ok) return {};
  const std::string said = printable(last_lines(trim(result.err), 3));
  return said.empty() ? "sacctmgr " + result.exit_description : replace_all(said, "\n", ";");
}

void start_scheduling_pass(const std::string& partition) {
  // Any update of a partition starts one, so this sets something to the value that it has.
  for (const std::string& setting :
       split(run_checked({.argv = {"scontrol", "--all", "--oneliner", "show", "partition", partition}}), ' ')) {
    if (!setting.starts_with("GraceTime=")) continue;
    change({.argv = {"scontrol", "update", "PartitionName=" + partition, setting}});
  }
}

}  // namespace hostler::slurm
