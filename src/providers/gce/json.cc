#include "providers/gce/json.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"

namespace hostler::gce {
namespace {

template <typename Wanted, typename Variant>
const Wanted& held_or_empty(const Variant& value) {
  static const Wanted empty{};
  const Wanted* held = std::get_if<Wanted>(&value);
  return held != nullptr ? *held : empty;
}

const Json& null_json() {
  static const Json null;
  return null;
}

}  // namespace

struct JsonLibrary {
  static constexpr int kDeepest = 100;

  static Json from(nlohmann::json& value, int depth) {
    if (depth > kDeepest) throw Error(ErrorKind::kInvalid, "JSON that is nested more than 100 deep");
    if (value.is_boolean()) return value.get<bool>();
    if (value.is_number_integer()) return value.get<int64_t>();
    if (value.is_number()) return value.get<double>();
    if (value.is_string()) return std::move(value.get_ref<std::string&>());
    if (value.is_null()) return {};
    Json made = value.is_array() ? Json(Json::Items()) : Json::object();
    for (auto entry = value.begin(); entry != value.end(); ++entry) {
      if (value.is_array()) made.add(from(*entry, depth + 1));
      if (value.is_object()) made.at(entry.key()) = from(*entry, depth + 1);
    }
    return made;
  }

  static nlohmann::json to(const Json& json) { return std::visit(JsonLibrary(), json.value_); }

  nlohmann::json operator()(std::monostate) const { return nullptr; }
  nlohmann::json operator()(const Json::Items& items) const {
    nlohmann::json made = nlohmann::json::array();
    for (const Json& item : items) made.push_back(to(item));
    return made;
  }
  nlohmann::json operator()(const Json::Members& members) const {
    nlohmann::json made = nlohmann::json::object();
    for (const auto& [key, value] : members) {
      if (!value.is_null()) made[key] = to(value);
    }
    return made;
  }
  template <typename Scalar>
  nlohmann::json operator()(const Scalar& scalar) const {
    return scalar;
  }
};

Json::Json(std::initializer_list<Member> members) : value_(Members()) {
  for (const Member& member : members) {
    if (!member.value.is_null()) at(member.key) = member.value;
  }
}

Json Json::list_of(Json item) {
  Json made;
  made.add(std::move(item));
  return made;
}

Json Json::parse(std::string_view text) {
  nlohmann::json value = nlohmann::json::parse(text, nullptr, false);
  if (value.is_discarded()) throw Error(ErrorKind::kInvalid, "not valid JSON");
  return JsonLibrary::from(value, 0);
}

std::string Json::dump() const {
  return JsonLibrary::to(*this).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

const Json& Json::operator[](std::string_view key) const {
  const auto found = members().find(key);
  return found != members().end() ? found->second : null_json();
}

const Json& Json::item(size_t index) const { return index < items().size() ? items()[index] : null_json(); }
const Json::Items& Json::items() const { return held_or_empty<Items>(value_); }
const Json::Members& Json::members() const { return held_or_empty<Members>(value_); }
const std::string& Json::text() const { return held_or_empty<std::string>(value_); }
bool Json::flag() const { return held_or_empty<bool>(value_); }

int64_t Json::number() const {
  constexpr double kLargest = 9e18;
  if (const double* real = std::get_if<double>(&value_))
    return static_cast<int64_t>(std::clamp(*real, -kLargest, kLargest));
  return parse_int(text()).value_or(held_or_empty<int64_t>(value_));
}

Json& Json::at(std::string_view key) {
  if (!std::holds_alternative<Members>(value_)) value_ = Members();
  return std::get<Members>(value_)[std::string(key)];
}

void Json::add(Json item) {
  if (!std::holds_alternative<Items>(value_)) value_ = Items();
  std::get<Items>(value_).push_back(std::move(item));
}

}  // namespace hostler::gce
