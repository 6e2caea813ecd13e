#include "slurm/settings.h"

#include <algorithm>
#include <array>

namespace hostler::slurm {
namespace {

constexpr std::array<std::string_view, 7> kLists{"schedulerparameters", "slurmctldparameters", "slurmdparameters",
                                                 "privatedata",         "prologflags",         "accountingstoragetres",
                                                 "accountingstoreflags"};

std::string key_of(std::string_view entry) { return lower(entry.substr(0, entry.find('='))); }

// Slurm takes the first of two values for one flag, so the file's come first.
std::string merged(const std::string& given, std::string_view ours) {
  Strings flags;
  for (const std::string& flag : split_nonempty(given + "," + std::string(ours), ',')) {
    const std::string item(trim(flag));
    if (std::ranges::find(flags, key_of(item), key_of) == flags.end()) flags.push_back(item);
  }
  return join(flags, ",");
}

}  // namespace

Strings with_settings(Strings entries, const Settings& settings) {
  for (const resolved::Setting& setting : settings) {
    const std::string key = lower(setting.key());
    std::string value = setting.value();
    if (const auto ours = std::ranges::find(entries, key, key_of); ours != entries.end()) {
      if (std::ranges::find(kLists, key) != kLists.end()) value = merged(value, ours->substr(key.size() + 1));
      entries.erase(ours);
    }
    // A blank would start another setting.
    entries.push_back(setting.key() + "=" + (value.find(' ') == std::string::npos ? value : "\"" + value + "\""));
  }
  return entries;
}

}  // namespace hostler::slurm
