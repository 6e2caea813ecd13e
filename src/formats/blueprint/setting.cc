#include "formats/blueprint/setting.h"

#include <fmt/core.h>

#include <functional>

#include "base/error.h"
#include "formats/blueprint/setting_state.h"

namespace hostler::blueprint {
namespace {

template <typename Result, typename Convert>
Result read_as(const Setting& setting, Result fallback, Convert convert) {
  if (!setting) return fallback;
  try {
    return std::invoke(convert, setting.value());
  } catch (const Error& error) {
    setting.refuse(error.what());
    return fallback;
  }
}

}  // namespace

void Setting::State::raise(Mark to, const std::string& reason) {
  if (to <= mark) return;
  mark = to;
  why = reason;
}

Place Setting::State::place() const {
  const Origin& position = opening.value.position();
  if (!position) return opening.place;
  Place place = place_of(position, opening.place.field);
  const Origin& origin = opening.value.origin();
  if (origin && (origin.source != position.source || origin.line != position.line)) {
    place.remark = "the value is from " + *origin.source + (origin.line == 0 ? "" : fmt::format(":{}", origin.line));
  } else {
    place.remark = opening.place.remark;
  }
  return place;
}

std::shared_ptr<Setting::State> Setting::State::part(const std::string& suffix, const Value& value) const {
  Place where = place();
  where.field += where.field.empty() && suffix.starts_with('.') ? suffix.substr(1) : suffix;
  where.remark = opening.place.remark;
  const bool made = !opening.value.origin();
  return std::make_shared<State>(
      State{account, {opening.owner, "", where, value, opening.source, opening.exempt || made}});
}

Setting::Source Setting::source() const { return state_->opening.source; }
bool Setting::is_explicit_null() const { return state_->written && !given(); }
const Value& Setting::peek() const { return state_->opening.value; }
Place Setting::place() const { return state_->place(); }

const Value& Setting::value() const {
  state_->raise(State::Mark::kApplied);
  state_->taken = true;
  return peek();
}

std::string Setting::text(const std::string& fallback) const { return read_as(*this, fallback, &Value::known_text); }
std::string Setting::script() const { return read_as(*this, std::string(), &Value::text); }
bool Setting::flag(bool fallback) const { return read_as(*this, fallback, &Value::flag); }
int64_t Setting::integer(int64_t fallback) const { return read_as(*this, fallback, &Value::integer); }
double Setting::number(double fallback) const { return read_as(*this, fallback, &Value::number); }

Strings Setting::texts() const {
  Strings texts;
  for (const Setting& item : items()) texts.push_back(item.text());
  return texts;
}

std::map<std::string, std::string> Setting::text_map() const {
  std::map<std::string, std::string> texts;
  for (const std::string& key : keys()) {
    if (const Setting field = (*this)[key]) texts[key] = field.text();
  }
  return texts;
}

Strings Setting::keys() const {
  if (!given()) return {};
  state_->raise(State::Mark::kOpened);
  if (!peek().is(Value::Type::kObject)) {
    refuse("expected a mapping, found " + describe(peek()));
    return {};
  }
  Strings keys;
  for (const auto& [key, field] : peek().fields()) keys.push_back(key);
  return keys;
}

Setting Setting::operator[](const std::string& key) const {
  const bool is_object = peek().is(Value::Type::kObject);
  if (given() && !is_object) refuse("expected a mapping, found " + describe(peek()));
  state_->raise(State::Mark::kOpened);
  std::shared_ptr<State>& field = state_->fields[key];
  if (!field) {
    field = state_->part("." + shown(key), peek()[key]);
    field->written = is_object && peek().fields().contains(key);
  }
  return Setting(field);
}

std::vector<Setting> Setting::items() const {
  if (!given()) return {};
  if (!peek().is(Value::Type::kList)) return {*this};
  state_->raise(State::Mark::kOpened);
  if (!state_->items) {
    state_->items.emplace();
    for (const Value& item : peek().items()) {
      state_->items->push_back(state_->part(fmt::format("[{}]", state_->items->size()), item));
    }
  }
  std::vector<Setting> flat;
  for (const std::shared_ptr<State>& item : *state_->items) {
    for (const Setting& inner : Setting(item).items()) flat.push_back(inner);
  }
  return flat;
}

const Setting& Setting::without_effect(const std::string& why) const {
  if (given()) state_->raise(State::Mark::kWithoutEffect, why);
  return *this;
}

void Setting::unsupported(const std::string& why) const {
  if (!given()) return;
  state_->raise(State::Mark::kUnsupported);
  state_->account->unsupported(place(), why);
}

void Setting::refuse(const std::string& message) const {
  // What a reader makes of the fallback is no second fault.
  if (state_->mark == State::Mark::kRefused) return;
  state_->raise(State::Mark::kRefused);
  if (given()) state_->account->blame(state_->opening.owner);
  state_->account->refuse(place(), message, state_->opening.owner);
}

const Setting& Setting::fills(const std::string& model_path) const {
  if (given()) {
    Place where = place();
    where.path = model_path;
    state_->account->sources().record(where);
  }
  return *this;
}

}  // namespace hostler::blueprint
