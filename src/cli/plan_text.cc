#include "cli/plan_text.h"

#include <fmt/core.h>

#include "base/time.h"
#include "cli/output.h"
#include "spec/scope.h"

namespace hostler::cli {
namespace {

constexpr size_t kMostAlike = 12;

const char* sign(api::Change::Action action) {
  return action == api::Change::ADD       ? "+"
         : action == api::Change::REMOVE  ? "-"
         : action == api::Change::REBUILD ? "!"
                                          : "~";
}

std::string changes_text(const api::Plan& plan) {
  std::map<std::string, size_t> totals;
  for (const api::Change& change : plan.changes()) ++totals[sign(change.action()) + change.kind()];
  std::map<std::string, size_t> shown;
  std::vector<Strings> rows;
  for (const api::Change& change : plan.changes()) {
    const std::string key = sign(change.action()) + change.kind();
    const std::string what = fmt::format("{} {}", sign(change.action()), change.kind());
    // Whatever takes something away is always listed.
    if (change.action() != api::Change::ADD || ++shown[key] <= kMostAlike) {
      rows.push_back({what, change.name(), change.detail()});
    } else if (shown[key] == kMostAlike + 1) {
      rows.push_back({what, fmt::format("and {} more", totals[key] - kMostAlike)});
    }
  }
  return table(rows, "  ");
}

std::string jobs_text(const api::Plan& plan, api::JobEffect::Kind kind, const std::string& heading) {
  std::vector<Strings> rows;
  size_t count = 0;
  for (const api::JobEffect& job : plan.jobs()) {
    if (job.kind() == kind && ++count <= kMostAlike) rows.push_back({"job " + job.id(), job.user(), job.cause()});
  }
  if (count > kMostAlike) rows.push_back({fmt::format("and {} more", count - kMostAlike)});
  return rows.empty() ? "" : heading + "\n" + table(rows, "  ");
}

std::string price_text(const api::Price& price) {
  if (price.most_per_hour() == price.static_per_hour()) return fmt::format("{:.2f}", price.static_per_hour());
  return fmt::format("{:.2f} to {:.2f}", price.static_per_hour(), price.most_per_hour());
}

}  // namespace

std::string note_text(const std::string& note) {
  constexpr std::string_view kMark = "warning: ";
  return note.starts_with(kMark) ? "Warning: " + note.substr(kMark.size()) : "Note: " + note;
}

std::string scope_text(const std::string& project, const std::string& location) {
  return project == kDefaultProject ? "" : fmt::format(", in {}/{}", project, location);
}

std::string plan_text(const api::Plan& plan) {
  const char* verb = plan.action() == api::Plan::CREATE   ? "create"
                     : plan.action() == api::Plan::UPDATE ? "update"
                                                          : "keep";
  std::string text =
      fmt::format("Plan: {} cluster {} on provider {}{}{}\n", verb, plan.cluster(), plan.provider(),
                  scope_text(plan.project(), plan.location()), plan.action() == api::Plan::KEEP ? " (no changes)" : "");
  text += changes_text(plan);
  if (!plan.restarts().empty()) text += fmt::format("Restarts: {}. Running jobs go on.\n", join(plan.restarts(), ", "));
  if (plan.has_waits_until()) {
    text += fmt::format(
        "It takes machines out of service, so it waits for the maintenance window at {} (not with --ignore-windows).\n",
        format_time(plan.waits_until().seconds()));
  }
  text += jobs_text(plan, api::JobEffect::AWAITED,
                    "Running jobs that keep what they use until they end (not with --no-drain):");
  text += jobs_text(plan, api::JobEffect::INTERRUPTED, "Running jobs that are requeued or ended:");
  text += jobs_text(plan, api::JobEffect::DROPPED, "Waiting jobs that will fail or never start:");
  if (plan.has_price_after()) {
    const std::string before = plan.has_price_before() ? price_text(plan.price_before()) : "";
    const std::string after = price_text(plan.price_after());
    text +=
        fmt::format("Price an hour: {}{}\n", after, before.empty() || before == after ? "" : " (was " + before + ")");
  }
  if (!plan.billed().empty()) text += "Billed by Google:\n";
  for (const std::string& item : plan.billed()) text += fmt::format("  {}\n", item);
  for (const std::string& warning : plan.warnings()) text += fmt::format("Warning: {}\n", warning);
  for (const std::string& note : plan.notes()) text += note_text(note) + "\n";
  return text;
}

}  // namespace hostler::cli
