#include "formats/blueprint/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace hostler::blueprint {
namespace {

// Up to here a double holds every whole number.
constexpr double kLargestExact = 9007199254740992.0;

[[noreturn]] void invalid(const std::string& message) { throw Error(ErrorKind::kInvalid, message); }

bool is_whole(double number) { return std::abs(number) <= kLargestExact && number == std::floor(number); }

}  // namespace

void check_size(size_t bytes, size_t parts) {
  if (bytes > kMostValueBytes) throw Unevaluable("the value would be larger than 16 MB");
  if (parts > kMostValueParts) throw Unevaluable("the value would have more than 200,000 parts");
}

struct Value::Content {
  Type type;
  // 1 for true.
  double number = 0;
  // Of numbers and bools too.
  std::string text;
  List items;
  Object fields;
  std::string awaits;
  size_t bytes = 0;
  size_t parts = 1;
  size_t levels = 0;

  void include(const Value& part) {
    bytes += part.bytes();
    parts += part.parts();
    levels = std::max(levels, part.content_ ? part.content_->levels + 1 : 1);
    if (awaits.empty()) awaits = part.awaits();
  }
};

Value::Value(Content content) {
  content.bytes = content.text.size();
  for (const Value& item : content.items) content.include(item);
  for (const auto& [key, field] : content.fields) {
    content.bytes += key.size();
    content.include(field);
  }
  check_size(content.bytes, content.parts);
  if (content.levels > kMostValueLevels) throw Unevaluable("the value would be nested more than 100 levels deep");
  content_ = std::make_shared<const Content>(std::move(content));
}

Value::Value(bool flag) : Value(Content{Type::kBool, flag ? 1.0 : 0.0, flag ? "true" : "false"}) {}

Value::Value(double number)
    : Value(Content{Type::kNumber, number,
                    is_whole(number) ? std::to_string(static_cast<int64_t>(number)) : fmt::format("{}", number)}) {
  if (!std::isfinite(number)) invalid("the result is too large, or is not a number");
}

Value::Value(std::string text) : Value(Content{.type = Type::kString, .text = std::move(text)}) {}
Value::Value(List items) : Value(Content{.type = Type::kList, .items = std::move(items)}) {}
Value::Value(Object fields) : Value(Content{.type = Type::kObject, .fields = std::move(fields)}) {}

Value Value::deferred(std::string text, std::string what) {
  return Value(Content{.type = Type::kString, .text = std::move(text), .awaits = std::move(what)});
}

Value Value::spelled(std::string text) const {
  return Value(Content{type(), content_->number, std::move(text)}).at(origin_);
}

Value Value::at(Origin origin) const {
  Value moved = *this;
  moved.origin_ = std::move(origin);
  return moved;
}

Value Value::through(Origin expression) const {
  Value moved = *this;
  moved.expression_ = std::move(expression);
  return moved;
}

Value::Type Value::type() const { return content_ ? content_->type : Type::kNull; }
size_t Value::bytes() const { return content_ ? content_->bytes : 0; }
size_t Value::parts() const { return content_ ? content_->parts : 1; }

const std::string& Value::awaits() const {
  static const std::string kNothing;
  return content_ ? content_->awaits : kNothing;
}

void Value::refuse(std::string_view wanted) const {
  invalid(fmt::format("expected {}, found {}", wanted, describe(*this)));
}

bool Value::flag() const {
  if (is(Type::kBool)) return content_->number != 0;
  if (is(Type::kString)) {
    const std::string word = lower(trim(known_text()));
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
  }
  refuse("true or false");
}

double Value::number() const {
  if (is(Type::kNumber)) return content_->number;
  if (is(Type::kString)) {
    const std::string_view digits = trim(known_text());
    double number = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number);
    if (failure == std::errc() && end == digits.end() && std::isfinite(number)) return number;
  }
  refuse("a number");
}

int64_t Value::integer() const {
  if (!is_whole(number())) refuse("a whole number of at most 15 digits");
  return static_cast<int64_t>(number());
}

const std::string& Value::text() const {
  if (!is(Type::kString) && !is(Type::kNumber) && !is(Type::kBool)) refuse("text");
  return content_->text;
}

const std::string& Value::known_text() const {
  if (is(Type::kString) && !awaits().empty()) {
    throw Unevaluable(awaits() +
                      " is known only after creation, so it can be passed on or joined to text, but not used here");
  }
  return text();
}

const List& Value::items() const {
  if (!is(Type::kList)) refuse("a list");
  return content_->items;
}

const Object& Value::fields() const {
  if (!is(Type::kObject)) refuse("a mapping");
  return content_->fields;
}

Value Value::operator[](std::string_view key) const {
  if (!content_) return {};
  const auto found = content_->fields.find(key);
  return found == content_->fields.end() ? Value() : found->second;
}

bool Value::operator==(const Value& other) const {
  if (content_ == other.content_) return true;
  if (type() != other.type()) return false;
  if (is(Type::kString)) return text() == other.text();
  return content_->number == other.content_->number && content_->items == other.content_->items &&
         content_->fields == other.content_->fields;
}

std::string describe(const Value& value) {
  if (value.is_null()) return "null";
  if (value.is(Value::Type::kList)) return "a list";
  if (value.is(Value::Type::kObject)) return "a mapping";
  return value.is(Value::Type::kString) ? quote(value.text()) : value.text();
}

std::string suggestion(std::string_view word, const Strings& candidates) {
  const std::optional<std::string> likely = closest(word, candidates);
  return likely ? fmt::format("; did you mean {}?", quote(*likely)) : "";
}

std::string shown(std::string_view name) {
  constexpr size_t kLongestBare = 80;
  const bool bare = !name.empty() && name.size() <= kLongestBare &&
                    std::ranges::all_of(name, [](char c) { return c > ' ' && c < '\x7F'; });
  return bare ? std::string(name) : quote(name);
}

}  // namespace hostler::blueprint
