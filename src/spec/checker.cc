#include "spec/checker.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/time.h"
#include "spec/machine_types.h"
#include "spec/names.h"

namespace hostler {
namespace {

std::string choices(const std::string& id, const Ids& ids) {
  constexpr size_t kMostListed = 10;
  const Strings known(ids.begin(), ids.end());
  if (const auto likely = closest(id, known)) return fmt::format("; did you mean {}?", quote(*likely));
  if (known.empty()) return "; the cluster has none";
  if (known.size() > kMostListed) return {};
  Strings quoted;
  for (const std::string& name : known) quoted.push_back(quote(name));
  return "; the cluster has " + join(quoted, ", ");
}

}  // namespace

bool Checker::required(const std::string& path, bool present) {
  if (!present) fault(path, "is required");
  return present;
}

bool Checker::in_range(const std::string& path, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return true;
  fault(path, most == INT64_MAX ? fmt::format("must be {} or more, not {}", least, value)
                                : fmt::format("must be from {} to {}, not {}", least, most, value));
  return false;
}

void Checker::duration(const std::string& path, const google::protobuf::Duration& value, int64_t least, int64_t most) {
  if (value.seconds() < least || value.seconds() > most || (value.seconds() == most && value.nanos() > 0)) {
    fault(path, fmt::format("must be from {} to {}", format_duration(least), format_duration(most)));
  }
}

void Checker::script(const std::string& path, const std::string& text) {
  constexpr size_t kLongest = size_t{256} * 1024;
  if (text.size() > kLongest) {
    fault(path, fmt::format("has {} bytes, and a script may have 256 KB; call a file on shared storage", text.size()));
  } else if (text.find('\0') != std::string::npos) {
    fault(path, "holds a NUL character");
  }
}

bool Checker::label(const std::string& path, const std::string& name) {
  if (!required(path, !name.empty())) return false;
  if (name.size() > kLongestLabel) {
    fault(path, fmt::format("{} is longer than {} characters", quote(name), kLongestLabel));
    return false;
  }
  if (is_label(name)) return true;
  std::string mended = lower(name);
  std::ranges::replace_if(mended, [](char c) { return c == '_' || c == ' ' || c == '.'; }, '-');
  fault(path,
        fmt::format("{} must be a lowercase letter, then lowercase letters, digits or hyphens, with no hyphen last{}",
                    quote(name), is_label(mended) ? fmt::format("; did you mean \"{}\"?", mended) : ""));
  return false;
}

void Checker::resource_name(const std::string& path, const std::string& name) {
  if (required(path, !name.empty())) optional_resource_name(path, name);
}

void Checker::optional_resource_name(const std::string& path, const std::string& name) {
  constexpr size_t kLongest = 255;
  if (name.empty()) return;
  if (name.size() > kLongest) {
    fault(path, fmt::format("is longer than {} characters", kLongest));
  } else if (!is_word(name, "._-/:")) {
    fault(path, fmt::format("{} may hold only letters, digits and . _ - / :", quote(name)));
  } else if (name == "." || ("/" + name + "/").find("/../") != std::string::npos) {
    fault(path, fmt::format("{} must not be \".\" or have \"..\" as a part", quote(name)));
  }
}

bool Checker::reference(const std::string& path, const std::string& id, const Ids& ids, std::string_view noun) {
  // Advice looks at every id, so giving it without end would take quadratic time.
  constexpr size_t kFaultsWithAdvice = 100;
  if (!required(path, !id.empty())) return false;
  if (ids.contains(id)) return true;
  fault(path, fmt::format("there is no {} {}{}", noun, quote(id),
                          faults_.size() < kFaultsWithAdvice ? choices(id, ids) : ""));
  return false;
}

void Checker::one_of(const std::string& path, const std::string& value, const Strings& choices) {
  if (value.empty() || std::ranges::count(choices, value) > 0) return;
  fault(path, fmt::format("must be one of {}, not {}", join(choices, ", "), quote(value)));
}

std::optional<resolved::Shape> Checker::machine_type(const std::string& path, const std::string& name) {
  if (name.empty()) {
    fault(path, "is required; name a type such as n2-standard-8");
    return std::nullopt;
  }
  if (refuses_host_type_ && bare_machine_type(name) == kHostType) {
    fault(path, "host is the local provider's own machine; name a type such as n2-standard-8");
    return std::nullopt;
  }
  try {
    return shape_of(name);
  } catch (const Error& error) {
    fault(path, error.what());
    return std::nullopt;
  }
}

std::string element(std::string_view path, int index) { return fmt::format("{}[{}]", path, index); }
std::string element(std::string_view path, std::string_view key) { return fmt::format("{}[{}]", path, key); }

}  // namespace hostler
