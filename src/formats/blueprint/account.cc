#include "formats/blueprint/account.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "formats/blueprint/setting_state.h"
#include "spec/defaults.h"

namespace hostler::blueprint {

AccountOptions account_options(const Overrides& overrides) {
  return {overrides.provider.empty() ? kLocalProvider : lower(overrides.provider), overrides.ignore_unsupported,
          overrides.verbose};
}

Place place_of(const Origin& origin, std::string field) {
  return {.field = std::move(field), .line = origin.line, .file = origin ? *origin.source : ""};
}

Setting Account::open(Opening opening) {
  const bool written = opening.source == Setting::Source::kSettings;
  auto state = std::make_shared<Setting::State>(Setting::State{this, std::move(opening), written});
  if (!state->opening.value.is_null()) roots_.push_back(state);
  return Setting(state);
}

// A variable reaches many modules, and each may say the same of it.
bool Account::is_new(const Place& place, const std::string& message) {
  return said_.insert(sources_.locate(place, message)).second;
}

void Account::refuse(const Place& place, const std::string& message, const std::string& owner) {
  refusals_.try_emplace(owner, place.field == owner ? message : place.field + ": " + message);
  if (is_new(place, message)) sources_.complain(place, message);
}

void Account::unsupported(const Place& place, const std::string& why) {
  if (options_.ignore_unsupported) return leave_out(place, why);
  if (is_new(place, why)) sources_.complain(place, "unsupported: " + why + "; --ignore-unsupported goes on without it");
}

void Account::leave_out(const Place& place, const std::string& why) {
  if (is_new(place, why)) left_out_.push_back({place, why});
}

void Account::without_effect(const Place& place, const std::string& why) {
  if (is_new(place, "has no effect")) idle_.push_back({place, why});
}

bool Account::wants_advice() const {
  constexpr size_t kMostGuesses = 200;
  return sources_.wants_advice() && left_out_.size() < kMostGuesses;
}

void Account::note(const std::string& text) {
  if (is_new({}, text)) notes_.push_back(text);
}

void Account::settle() {
  for (const auto& root : roots_) {
    const Opening& opening = root->opening;
    if (excused_.contains(opening.owner) || !settle(*root) || opening.exempt) continue;
    if (!opening.name.empty()) {
      applied_[opening.owner].push_back(opening.name);
      continue;
    }
    for (const auto& [key, field] : root->fields) {
      if (settle(*field)) applied_[opening.owner].push_back(key);
    }
  }
}

// Returns whether any of it is applied.
bool Account::settle(const Setting::State& state) {
  using Mark = Setting::State::Mark;
  const Value& value = state.opening.value;
  if (value.is_null() || state.mark >= Mark::kUnsupported) return false;
  const bool needs_mark = !state.opening.exempt && value.position();
  if (state.mark == Mark::kWithoutEffect) {
    if (needs_mark) without_effect(state.place(), state.why);
    settle_strays_within(state);
    return false;
  }
  if (state.mark == Mark::kNone) {
    if (needs_mark) unsupported(state.place(), "hostler does not read this setting");
    return false;
  }
  bool applied = state.mark == Mark::kApplied;
  const auto settle_part = [&](Setting::State& part) {
    if (state.mark == Mark::kApplied) part.raise(Mark::kApplied);
    applied |= settle(part);
  };
  for (const auto& [key, field] : state.fields) settle_part(*field);
  if (state.items) {
    for (const auto& item : *state.items) settle_part(*item);
  }
  if (state.mark == Mark::kOpened && needs_mark && value.origin() && value.is(Value::Type::kObject)) {
    for (const auto& [key, field] : value.fields()) {
      if (!field.is_null() && !state.fields.contains(key)) settle_stray(state, key);
    }
  }
  return applied || value.parts() == 1;
}

// A misspelt key is a fault even where the right one would have no effect.
void Account::settle_strays_within(const Setting::State& state) {
  const Value& value = state.opening.value;
  if (state.taken || state.opening.exempt) return;
  if (state.items) {
    for (const auto& item : *state.items) settle_strays_within(*item);
  }
  if (state.fields.empty() || !value.origin() || !value.is(Value::Type::kObject)) return;
  for (const auto& [key, field] : value.fields()) {
    if (state.fields.contains(key)) {
      settle_strays_within(*state.fields.at(key));
    } else if (!field.is_null()) {
      settle_stray(state, key);
    }
  }
}

void Account::settle_stray(const Setting::State& parent, const std::string& key) {
  Strings known;
  if (wants_advice()) {
    for (const auto& [name, field] : parent.fields) known.push_back(name);
  }
  const std::optional<std::string> likely = closest(key, known);
  unsupported(
      parent.part("." + shown(key), parent.opening.value[key])->place(),
      likely ? fmt::format("unknown key (did you mean {}?)", quote(*likely)) : "hostler does not know this key");
}

void Account::add_lines(Strings& notes, const std::string& lead, std::vector<Line> lines) const {
  std::ranges::stable_sort(lines, {}, [](const Line& line) { return std::tie(line.place.file, line.place.line); });
  for (const Line& line : lines) notes.push_back(lead + sources_.locate(line.place, line.why));
}

bool Account::is_summary(const std::string& note) {
  return note.find_first_of("123456789") == 0 && note.find(" no effect on provider ") != std::string::npos;
}

Strings Account::notes() const {
  Strings notes = notes_;
  add_lines(notes, "left out: ", left_out_);
  if (!idle_.empty()) {
    notes.push_back(fmt::format("{} {} no effect on provider {}{}", counted(std::ssize(idle_), "setting"),
                                idle_.size() == 1 ? "has" : "have", options_.provider,
                                options_.verbose ? "" : "; --verbose gives the details"));
  }
  if (options_.verbose) {
    add_lines(notes, "no effect: ", idle_);
    for (const auto& [owner, names] : applied_) {
      notes.push_back(fmt::format("applied: {}{}", owner.empty() ? "" : owner + ": ", join(names, ", ")));
    }
  }
  return notes;
}

}  // namespace hostler::blueprint
