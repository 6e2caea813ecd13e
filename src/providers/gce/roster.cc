#include "providers/gce/roster.h"

#include <google/protobuf/util/time_util.h>

#include "spec/names.h"

namespace hostler::gce {
namespace {

resolved::Place place_in(const Json& status) {
  const Json& topology = status["physicalHostTopology"];
  Strings parts{topology["block"].text(), topology["subblock"].text(), topology["host"].text()};
  if (const Strings path = split_nonempty(status["physicalHost"].text(), '/'); parts[0].empty() && path.size() == 3)
    parts = path;
  resolved::Place place;
  place.set_block(printable(parts[0]));
  place.set_sub_block(printable(parts[1]));
  place.set_host(printable(parts[2]));
  return place;
}

int64_t seconds_in(const Json& text) {
  google::protobuf::Timestamp time;
  return google::protobuf::util::TimeUtil::FromString(text.text(), &time) ? time.seconds() : 0;
}

}  // namespace

Instance Instance::of(const Json& resource) {
  const Json& maintenance = resource["resourceStatus"]["upcomingMaintenance"];
  // One that is migrated while it runs loses no job.
  const bool stops = resource["scheduling"]["onHostMaintenance"].text() != "MIGRATE";
  return {.name = resource["name"].text(),
          .zone = std::string(last_name(resource["zone"].text())),
          .id = resource["id"].text(),
          .status = resource["status"].text(),
          .address = resource["networkInterfaces"].item(0)["networkIP"].text(),
          .policy = std::string(last_name(resource["resourcePolicies"].item(0).text())),
          .place = place_in(resource["resourceStatus"]),
          .maintenance_start = stops ? seconds_in(maintenance["windowStartTime"]) : 0,
          .maintenance_end = stops ? seconds_in(maintenance["windowEndTime"]) : 0};
}

void Roster::expect(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  entries_.try_emplace(name, Entry{{.name = name, .status = "RUNNING"}});
}

void Roster::doubt(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (entries_.try_emplace(name, Entry{{.name = name}}).second) ++versions_[name];
}

void Roster::note_made(Instance instance, int64_t now) {
  const std::scoped_lock lock(mutex_);
  ++versions_[instance.name];
  Entry& entry = entries_[instance.name];
  entry = {std::move(instance), now};
}

void Roster::note_deleted(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  ++versions_[name];
  if (const auto entry = entries_.extract(name)) deleted_.insert(entry.mapped().instance.id);
}

Roster::Question Roster::ask(const std::string& name, const std::string& zone) const {
  const auto version = versions_.find(name);
  return {name, zone, version == versions_.end() ? 0 : version->second};
}

std::vector<Roster::Question> Roster::take_list(const std::vector<Instance>& listed, int64_t now) {
  const std::scoped_lock lock(mutex_);
  std::vector<Question> questions;
  std::set<std::string> still_listed;
  std::set<std::string> seen;
  for (const Instance& instance : listed) {
    if (deleted_.contains(instance.id)) {
      still_listed.insert(instance.id);
      continue;
    }
    const auto found = entries_.find(instance.name);
    if (found != entries_.end()) {
      Entry& entry = found->second;
      const Instance& known = entry.instance;
      const bool in_place = known.zone.empty() || known.zone == instance.zone;
      if (in_place) seen.insert(instance.name);
      const bool agrees = known.runs() ? instance.runs() : known.status == instance.status;
      if (in_place && agrees && (known.id.empty() || known.id == instance.id)) {
        // An instance gets its address a moment after it is first listed.
        if (!instance.address.empty() || known.address.empty()) entry.instance = instance;
        entry.listed = true;
        continue;
      }
    }
    questions.push_back(ask(instance.name, instance.zone));
  }
  deleted_ = std::move(still_listed);

  // Asking after each of thousands that are merely new would take more calls than making them did.
  const int64_t grace = 10 + (std::ssize(entries_) / 25);
  for (const auto& [name, entry] : entries_) {
    if (seen.contains(name) || (!entry.listed && now < entry.confirmed + grace)) continue;
    questions.push_back(ask(name, entry.instance.zone));
  }
  return questions;
}

std::vector<Roster::Question> Roster::open_questions(const Strings& names) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Question> questions;
  for (const std::string& name : names) {
    const auto found = entries_.find(name);
    if (found != entries_.end() && found->second.instance.zone.empty()) questions.push_back(ask(name, ""));
  }
  return questions;
}

bool Roster::take_answer(const Question& question, const std::optional<Instance>& answer, int64_t now) {
  const std::scoped_lock lock(mutex_);
  if (ask(question.name, question.zone).version != question.version) return false;
  const auto found = entries_.find(question.name);
  if (found != entries_.end()) {
    const std::string& zone = found->second.instance.zone;
    if (!zone.empty() && !question.zone.empty() && zone != question.zone) return answer.has_value();
    // That it is not in one zone says nothing of the others.
    if (!answer && (question.zone.empty() || !zone.empty())) entries_.erase(found);
  }
  if (answer) entries_[question.name] = {*answer, now};
  return false;
}

std::optional<Instance> Roster::find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  return found == entries_.end() ? std::nullopt : std::optional(found->second.instance);
}

std::vector<Instance> Roster::instances() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Instance> all;
  for (const auto& [name, entry] : entries_) {
    if (!entry.instance.status.empty()) all.push_back(entry.instance);
  }
  return all;
}

}  // namespace hostler::gce
