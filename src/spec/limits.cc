#include "spec/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "spec/names.h"

namespace hostler {
namespace {

// Slurm keeps most limits in 32 bits, and gives the highest values meanings of their own.
constexpr int64_t kLargestCount = 2'000'000'000;
constexpr std::string_view kMemoryUnits = "mgtp";

const std::vector<LimitRow>& table() {
  using enum Holder;
  using enum LimitKind;
  static const std::vector<Holder> kAll{kQos, kAccount, kAssociation};
  static const std::vector<LimitRow> kTable{
      {"parent", "Parent", kNames, {kAccount}},
      {"defaultAccount", "DefaultAccount", kNames, {kUser}},
      {"adminLevel", "AdminLevel", kNames, {kUser}},
      {"qos", "QOS", kNames, {kAssociation}},
      {"defaultQos", "DefaultQOS", kNames, {kAssociation}},
      {"fairshare", "Fairshare", kShares, {kAccount, kAssociation}, "1"},
      {"priority", "Priority", kCount, kAll},
      {"flags", "Flags", kFlags, {kQos}},
      {"preempt", "Preempt", kNames, {kQos}, ""},
      {"preemptMode", "PreemptMode", kPreemptMode, {kQos}, "cluster"},
      {"graceTime", "GraceTime", kSeconds, {kQos}, "0"},
      {"usageFactor", "UsageFactor", kFactor, {kQos}, "1"},
      {"grpJobs", "GrpJobs", kCount, kAll},
      {"grpSubmitJobs", "GrpSubmitJobs", kCount, kAll},
      {"grpTres", "GrpTRES", kTres, kAll},
      {"grpTresMins", "GrpTRESMins", kTres, kAll},
      {"grpTresRunMins", "GrpTRESRunMins", kTres, kAll},
      {"grpWall", "GrpWall", kMinutes, kAll},
      {"maxJobs", "MaxJobs", kCount, {kAccount, kAssociation}},
      {"maxSubmitJobs", "MaxSubmitJobs", kCount, {kAccount, kAssociation}},
      {"maxTresPerJob", "MaxTRESPerJob", kTres, kAll},
      {"maxTresPerNode", "MaxTRESPerNode", kTres, kAll},
      {"maxTresMinsPerJob", "MaxTRESMinsPerJob", kTres, kAll},
      {"maxWall", "MaxWall", kMinutes, kAll},
      {"minTresPerJob", "MinTRESPerJob", kTres, {kQos}},
      {"maxJobsPerUser", "MaxJobsPerUser", kCount, {kQos}},
      {"maxSubmitJobsPerUser", "MaxSubmitJobsPerUser", kCount, {kQos}},
      {"maxTresPerUser", "MaxTRESPerUser", kTres, {kQos}},
      {"maxJobsPerAccount", "MaxJobsPerAccount", kCount, {kQos}},
      {"maxSubmitJobsPerAccount", "MaxSubmitJobsPerAccount", kCount, {kQos}},
      {"maxTresPerAccount", "MaxTRESPerAccount", kTres, {kQos}},
  };
  return kTable;
}

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw Error(ErrorKind::kInvalid, fmt::format("{} {}", quote(text), cause));
}

bool is_unlimited(std::string_view text) {
  return text == "-1" || text == "unlimited" || text == "infinite" || text == "none";
}

std::optional<int64_t> natural(std::string_view text, int64_t most = kLargestCount) {
  const auto number = parse_int(text);
  return number && *number >= 0 && *number <= most ? number : std::nullopt;
}

std::optional<double> decimal(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  if (error != std::errc() || end != text.end() || !(value >= 0 && value <= kLargestCount)) return std::nullopt;
  return value;
}

std::string count(std::string_view text) {
  if (const auto number = natural(text)) return std::to_string(*number);
  refuse(text, fmt::format("is not a whole number from 0 to {}", kLargestCount));
}

// Slurm's M:S, H:M:S, D-H, D-H:M and D-H:M:S.
std::optional<int64_t> clock_seconds(std::string_view text) {
  const bool has_days = text.find('-') != std::string_view::npos;
  const Strings parts = split(replace_all(text, "-", ":"), ':');
  if (parts.size() > (has_days ? 4 : 3) || (has_days && text.rfind('-') != parts[0].size())) return std::nullopt;
  const std::vector<int64_t> units{86400, 3600, 60, 1};
  size_t unit = has_days ? 0 : units.size() - parts.size();
  int64_t seconds = 0;
  for (const std::string& part : parts) {
    if (!natural(part)) return std::nullopt;
    seconds += *natural(part) * units[unit++];
  }
  return seconds;
}

// "12h", "1d12h".
std::optional<int64_t> unit_seconds(std::string_view text) {
  int64_t seconds = 0;
  for (const auto& [letter, length] : {std::pair{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}}) {
    const size_t end = text.find(letter);
    if (end == std::string_view::npos) continue;
    const auto amount = decimal(trim(text.substr(0, end)));
    if (!amount) return std::nullopt;
    seconds += std::llround(*amount * length);
    text.remove_prefix(end + 1);
  }
  return text.empty() ? std::optional(seconds) : std::nullopt;
}

int64_t seconds_in(std::string_view text, int64_t bare_unit) {
  std::optional<int64_t> seconds;
  if (const auto bare = natural(text)) {
    seconds = *bare * bare_unit;
  } else {
    seconds = text.find_first_of(":-") != std::string_view::npos ? clock_seconds(text) : unit_seconds(text);
  }
  if (!seconds) refuse(text, "is not a time; write it like 12:00:00, 2-00:00:00, 90m or 7d");
  if (*seconds > kLargestCount) refuse(text, "is too long; leave the key out for no limit");
  return *seconds;
}

std::string wall_time(std::string_view text) {
  const int64_t minutes = (seconds_in(text, 60) + 59) / 60;
  const std::string clock = fmt::format("{:02}:{:02}:00", minutes / 60 % 24, minutes % 60);
  return minutes < 1440 ? clock : fmt::format("{}-{}", minutes / 1440, clock);
}

// In the largest unit that keeps it whole.
std::string memory(std::string_view text) {
  std::string_view number = text;
  if (number.ends_with('b')) number.remove_suffix(number.ends_with("ib") ? 2 : 1);
  size_t unit = number.empty() ? std::string_view::npos : kMemoryUnits.find(number.back());
  const auto amount = decimal(unit == std::string_view::npos ? text : trim(number.substr(0, number.size() - 1)));
  const double mebibytes = std::ldexp(amount.value_or(0), unit == std::string_view::npos ? 0 : 10 * int(unit));
  if (!amount || mebibytes > 1e15) refuse(text, "is not an amount of memory; write it like 512M, 64G or 2T");
  int64_t whole = std::llround(mebibytes);
  for (unit = 0; whole > 0 && whole % 1024 == 0 && unit + 1 < kMemoryUnits.size(); ++unit) whole /= 1024;
  return fmt::format("{}{}", whole, "MGTP"[unit]);
}

std::string tres(std::string_view text) {
  Limits amounts;
  for (const std::string& item : split_nonempty(text, ',')) {
    const Strings sides = split(item, '=');
    const std::string name(trim(sides.front()));
    const std::string_view amount = trim(sides.back());
    if (sides.size() != 2 || !is_word(name, "/:_-.")) refuse(text, "is not a list such as cpu=8,mem=32G,gres/gpu=1");
    if (is_unlimited(amount)) continue;
    const auto number = natural(amount, INT64_MAX);
    if (name != "mem" && !number) refuse(item, "needs a whole number after the =");
    if (!amounts.emplace(name, name == "mem" ? memory(amount) : std::to_string(*number)).second) {
      refuse(name, "is listed twice");
    }
  }
  return tres_list(amounts);
}

std::string choice(std::string_view text, const Strings& choices) {
  const auto found = std::ranges::find(choices, text, lower);
  if (found != choices.end()) return *found;
  const auto likely = closest(text, choices);
  refuse(text,
         likely ? fmt::format("is unknown; did you mean {}?", quote(*likely)) : "is not one of " + join(choices, ", "));
}

std::string flag(std::string_view text) {
  return choice(text,
                {"DenyOnLimit", "EnforceUsageThreshold", "NoDecay", "NoReserve", "OverPartQOS", "PartitionMaxNodes",
                 "PartitionMinNodes", "PartitionTimeLimit", "RequiresReservation", "UsageFactorSafe"});
}

std::string sorted_list(std::string_view text, LimitKind kind) {
  std::set<std::string> items;
  for (const std::string& item : split_nonempty(text, ',')) {
    items.insert(kind == LimitKind::kFlags ? flag(trim(item)) : std::string(trim(item)));
  }
  return join(items, ",");
}

std::string normal_form(const LimitRow& row, const std::string& text) {
  switch (row.kind) {
    case LimitKind::kCount:
      return row.key == "priority" && count(text) == "0" ? "" : count(text);
    case LimitKind::kShares:
      return text == "parent" || text == std::to_string(INT32_MAX) ? "parent" : count(text);
    case LimitKind::kMinutes:
      return wall_time(text);
    case LimitKind::kSeconds:
      return std::to_string(seconds_in(text, 1));
    case LimitKind::kFactor:
      // sacctmgr shows six decimals.
      if (!decimal(text)) refuse(text, "is not a number such as 0.5 or 2");
      return fmt::format("{}", std::round(*decimal(text) * 1e6) / 1e6);
    case LimitKind::kTres:
      return tres(text);
    case LimitKind::kPreemptMode:
      return choice(text, {"cancel", "requeue", "cluster"});
    case LimitKind::kFlags:
    case LimitKind::kNames:
      break;
  }
  return sorted_list(text, row.kind);
}

}  // namespace

std::vector<const LimitRow*> limit_rows(Holder holder) {
  std::vector<const LimitRow*> rows;
  for (const LimitRow& row : table()) {
    if (std::ranges::find(row.holders, holder) != row.holders.end()) rows.push_back(&row);
  }
  return rows;
}

std::string normalise_limit(const LimitRow& row, std::string_view text) {
  const std::string lowered = lower(trim(text));
  const bool is_amount = row.kind != LimitKind::kNames && row.kind != LimitKind::kPreemptMode;
  if (lowered.empty() || (is_amount && is_unlimited(lowered))) return {};
  const std::string normal = normal_form(row, lowered);
  return normal == row.clearing ? "" : normal;
}

Limits tres_amounts(std::string_view normal) {
  Limits amounts;
  for (const std::string& item : split_nonempty(normal, ',')) {
    amounts[item.substr(0, item.find('='))] = item.substr(item.find('=') + 1);
  }
  return amounts;
}

std::string tres_list(const Limits& amounts) {
  Strings items;
  for (const auto& [name, amount] : amounts) items.push_back(name + "=" + amount);
  return join(items, ",");
}

std::string given_limit(const google::protobuf::Message& message, const LimitRow& row) {
  const auto* field = message.GetDescriptor()->FindFieldByCamelcaseName(row.key);
  const auto& reflection = *message.GetReflection();
  if (!field->is_repeated()) return reflection.GetString(message, field);
  Strings items;
  for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
    items.push_back(reflection.GetRepeatedString(message, field, i));
  }
  return join(items, ",");
}

Limits limits_from(const LimitList& list) {
  Limits limits;
  for (const resolved::Limit& limit : list) limits[limit.key()] = limit.value();
  return limits;
}

std::string limit_value(const Limits& limits, const std::string& key) {
  const auto found = limits.find(key);
  return found == limits.end() ? "" : found->second;
}

Strings limit_changes(const Limits& before, const Limits& after) {
  Limits either = before;
  either.insert(after.begin(), after.end());
  Strings changes;
  for (const auto& [key, ignored] : either) {
    const std::string from = limit_value(before, key);
    const std::string to = limit_value(after, key);
    if (from == to) continue;
    changes.push_back(fmt::format("{} {} -> {}", key, from.empty() ? "unset" : from, to.empty() ? "unset" : to));
  }
  return changes;
}

}  // namespace hostler
