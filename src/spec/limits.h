#pragma once

#include <google/protobuf/message.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "proto/resolved.pb.h"

// Every setting of Slurm's accounting that a cluster file governs. The file's values and sacctmgr's output go through
// the same normal form, so equal settings are equal strings.
namespace hostler {

// An association is one user in one account and, optionally, one partition.
enum class Holder { kQos, kAccount, kUser, kAssociation };

enum class LimitKind { kCount, kShares, kMinutes, kSeconds, kFactor, kTres, kFlags, kPreemptMode, kNames };

struct LimitRow {
  // As in the cluster file.
  std::string key;
  // As sacctmgr sets and shows it.
  std::string slurm_name;
  LimitKind kind;
  std::vector<Holder> holders;
  // What sacctmgr takes to clear it.
  std::string clearing = "-1";
};

// Values in normal form, by key. None is empty.
using Limits = std::map<std::string, std::string>;

inline constexpr const char* kRootAccount = "root";
inline constexpr const char* kNormalQos = "normal";

std::vector<const LimitRow*> limit_rows(Holder holder);

// Empty for no limit, or Slurm's default. Throws kInvalid with the cause.
std::string normalise_limit(const LimitRow& row, std::string_view text);
// The amounts of a normal TRES list, by name.
Limits tres_amounts(std::string_view normal);
std::string tres_list(const Limits& amounts);

// The row's field of a model::Qos, Account or User, with a list joined by commas.
std::string given_limit(const google::protobuf::Message& message, const LimitRow& row);

using LimitList = google::protobuf::RepeatedPtrField<resolved::Limit>;
Limits limits_from(const LimitList& list);
// Empty if there is none.
std::string limit_value(const Limits& limits, const std::string& key);
// "maxWall 01:00:00 -> unset", for each key that differs.
std::vector<std::string> limit_changes(const Limits& before, const Limits& after);

}  // namespace hostler
