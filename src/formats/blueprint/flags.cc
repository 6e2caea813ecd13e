#include "formats/blueprint/flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"

namespace hostler::blueprint {
namespace {

// Takes a quoted item from the start of `rest`.
std::string unquote(std::string_view& rest, const std::string& flag) {
  std::string item;
  while (rest.starts_with('"')) {
    const size_t end = rest.find('"', 1);
    if (end == std::string_view::npos) throw Error(ErrorKind::kInvalid, flag + ": a quote is never closed");
    item += rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    if (rest.starts_with('"')) item += '"';
  }
  return item;
}

}  // namespace

ValidationLevel parse_validation_level(const std::string& text) {
  const std::string word = lower(trim(text));
  if (word == "error" || word == "0") return ValidationLevel::kError;
  if (word == "warning" || word == "1") return ValidationLevel::kWarning;
  if (word == "ignore" || word == "2") return ValidationLevel::kIgnore;
  throw Error(ErrorKind::kInvalid, quote(text) + " is no validation level; use ERROR, WARNING or IGNORE");
}

Strings Flags::given() const {
  Strings names;
  for (const auto& [name, is_given] : {std::pair{"--deployment-file", !deployment_file.empty()},
                                       {"--vars", !vars.empty()},
                                       {"--backend-config", !backend_config.empty()},
                                       {"--skip-validators", !skip_validators.empty()},
                                       {"--only", !only.empty()},
                                       {"--skip", !skip.empty()},
                                       {"--validation-level", validation_level.has_value()},
                                       {"--add-creator-label", add_creator_label},
                                       {"--overwrite-deployment", overwrite},
                                       {"--force", force},
                                       {"--out", !out.empty()}}) {
    if (is_given) names.emplace_back(name);
  }
  return names;
}

Strings list_items(const Strings& lists, const std::string& flag) {
  Strings items;
  for (std::string_view rest : lists) {
    while (!(rest = trim(rest)).empty()) {
      std::string item = unquote(rest, flag);
      const size_t comma = std::min(rest.find(','), rest.size());
      item += trim(rest.substr(0, comma));
      rest.remove_prefix(std::min(comma + 1, rest.size()));
      if (!item.empty()) items.push_back(item);
    }
  }
  return items;
}

Strings groups_left_out(const Flags& flags, const Strings& groups) {
  const bool only = !flags.only.empty();
  if (only && !flags.skip.empty()) throw Error(ErrorKind::kInvalid, "--only and --skip cannot be given together");
  const std::string flag = only ? "--only" : "--skip";
  const Strings items = list_items(only ? flags.only : flags.skip, flag);
  const std::set<std::string> named(items.begin(), items.end());
  Strings unknown;
  for (const std::string& name : named) {
    if (std::ranges::find(groups, name) == groups.end()) unknown.push_back(quote(name));
  }
  if (!unknown.empty() || (only && named.empty())) {
    throw Error(
        ErrorKind::kInvalid,
        fmt::format("{}: there is no group {}; the {} {}", flag, unknown.empty() ? quote("") : join(unknown, " or "),
                    groups.size() == 1 ? "only group is" : "groups are", join(groups, ", ")));
  }
  Strings left_out = groups;
  std::erase_if(left_out, [&](const std::string& group) { return named.contains(group) == only; });
  return left_out;
}

}  // namespace hostler::blueprint
