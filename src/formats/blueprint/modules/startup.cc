#include "formats/blueprint/modules/startup.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "formats/blueprint/modules/draft.h"

namespace hostler::blueprint {
namespace {

constexpr std::string_view kMarker = "${hostler:startup.";

bool has_commands(std::string_view script) {
  return std::ranges::any_of(
      split(script, '\n'), [](const std::string& line) { return !trim(line).empty() && !trim(line).starts_with('#'); });
}

}  // namespace

void Startup::append(const Startup& later) {
  // Scripts that include each other twice would double at each level.
  constexpr size_t kMostSteps = 2000;
  constexpr size_t kMostBytes = size_t{16} * 1024 * 1024;
  runners.insert(runners.end(), later.runners.begin(), later.runners.end());
  mounts.insert(mounts.end(), later.mounts.begin(), later.mounts.end());
  if (later.local_ssd) local_ssd = later.local_ssd;
  const auto patterns = later.software.ssh_host_patterns().empty() ? 0 : software.ssh_host_patterns_size();
  software.MergeFrom(later.software);
  software.mutable_ssh_host_patterns()->DeleteSubrange(0, patterns);
  modules.insert(later.modules.begin(), later.modules.end());
  size_t bytes = 0;
  for (const auto& [runner, origin] : runners) bytes += runner.content().size() + runner.base64_content().size();
  if (runners.size() + mounts.size() > kMostSteps || bytes > kMostBytes) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("its start-up has more than {} runners, or more than 16 MB", kMostSteps));
  }
}

Value as_script(Startup startup, const std::string& what, Draft& draft) {
  draft.startups.push_back(std::move(startup));
  return Value::deferred(fmt::format("{}{}}}", kMarker, draft.startups.size() - 1), what);
}

Startup read_script(const Setting& script, const std::string& file, const Draft& draft) {
  const std::string text = script.script();
  const std::string interpreter = text.starts_with("#!") ? text.substr(0, text.find('\n')) + "\n" : "";
  Startup startup;
  int pieces = 0;
  for (size_t from = 0; from < text.size();) {
    const size_t marker = text.find(kMarker, from);
    if (const std::string piece = text.substr(from, marker - from); has_commands(piece)) {
      const std::string name = ++pieces == 1 ? file : fmt::format("{}.{}", file, pieces);
      startup.append(
          {.runners = {{make_runner(model::Runner::SHELL, name, from == 0 ? piece : interpreter + piece), script}}});
    }
    if (marker == std::string::npos) break;
    from = std::min(text.find('}', marker), text.size()) + 1;
    const int64_t index =
        parse_int(text.substr(marker + kMarker.size(), from - 1 - marker - kMarker.size())).value_or(-1);
    if (index < 0 || index >= std::ssize(draft.startups)) {
      script.refuse(fmt::format("holds {}, which hostler keeps for itself", quote(kMarker)));
      break;
    }
    startup.append(draft.startups[index]);
  }
  return startup;
}

bool holds_script(const Setting& content) { return content.script().find(kMarker) != std::string::npos; }

model::Runner make_runner(model::Runner::Type type, const std::string& destination, const std::string& bytes) {
  model::Runner runner;
  runner.set_type(type);
  runner.set_destination(destination);
  if (const std::string plain = replace_all(bytes, "\r", ""); printable(plain) == plain) {
    runner.set_content(bytes);
  } else {
    runner.set_base64_content(absl::Base64Escape(bytes));
  }
  return runner;
}

}  // namespace hostler::blueprint
