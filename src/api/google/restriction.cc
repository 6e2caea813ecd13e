#include "api/google/restriction.h"

#include <fnmatch.h>
#include <google/protobuf/util/time_util.h>

#include <span>
#include <variant>

#include "base/error.h"
#include "formats/scalars.h"
#include "spec/names.h"

namespace hostler::api {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

// Times and durations are numbers.
using Scalar = std::variant<std::string, long double>;

// Whether the message that holds the path's last field fits.
using Test = std::function<bool(const pb::Message&)>;

int count_of(const pb::Message& message, const Field& field) {
  return field.is_repeated() ? message.GetReflection()->FieldSize(message, &field) : 1;
}

const pb::Message& message_at(const pb::Message& message, const Field& field, int index) {
  const pb::Reflection& reflection = *message.GetReflection();
  return field.is_repeated() ? reflection.GetRepeatedMessage(message, &field, index)
                             : reflection.GetMessage(message, &field);
}

Scalar scalar_at(const pb::Message& message, const Field& field, int index) {
  using R = pb::Reflection;
  const auto get = [&](auto single, auto repeated) {
    const R& reflection = *message.GetReflection();
    return field.is_repeated() ? (reflection.*repeated)(message, &field, index) : (reflection.*single)(message, &field);
  };
  const auto number = [&](auto single, auto repeated) { return static_cast<long double>(get(single, repeated)); };
  switch (field.cpp_type()) {
    case Field::CPPTYPE_STRING:
      return get(&R::GetString, &R::GetRepeatedString);
    case Field::CPPTYPE_INT32:
      return number(&R::GetInt32, &R::GetRepeatedInt32);
    case Field::CPPTYPE_INT64:
      return number(&R::GetInt64, &R::GetRepeatedInt64);
    case Field::CPPTYPE_UINT32:
      return number(&R::GetUInt32, &R::GetRepeatedUInt32);
    case Field::CPPTYPE_UINT64:
      return number(&R::GetUInt64, &R::GetRepeatedUInt64);
    case Field::CPPTYPE_FLOAT:
      return number(&R::GetFloat, &R::GetRepeatedFloat);
    case Field::CPPTYPE_DOUBLE:
      return number(&R::GetDouble, &R::GetRepeatedDouble);
    case Field::CPPTYPE_BOOL:
      return number(&R::GetBool, &R::GetRepeatedBool);
    case Field::CPPTYPE_ENUM:
      return number(&R::GetEnumValue, &R::GetRepeatedEnumValue);
    case Field::CPPTYPE_MESSAGE:
      break;
  }
  // Both kinds have the seconds first, then the nanoseconds.
  const pb::Message& time = message_at(message, field, index);
  const auto part = [&](int at) { return std::get<long double>(scalar_at(time, *time.GetDescriptor()->field(at), 0)); };
  return part(0) + part(1) / 1e9L;
}

// Read as the field's own value would be.
Scalar parse_as(const Field& field, const std::string& text) {
  if (field.cpp_type() == Field::CPPTYPE_STRING) return text;
  const std::unique_ptr<pb::Message> holder(
      pb::MessageFactory::generated_factory()->GetPrototype(field.containing_type())->New());
  const bool bare_date = field.message_type() == pb::Timestamp::descriptor() && text.find('T') == std::string::npos;
  store_scalar(bare_date ? text + "T00:00:00Z" : text, *holder, field);
  return scalar_at(*holder, field, 0);
}

// Only a star is special.
bool fits_pattern(const std::string& text, const std::string& pattern) {
  std::string escaped;
  for (const char c : pattern) escaped += c == '*' ? std::string(1, c) : std::string{'\\', c};
  return fnmatch(escaped.c_str(), text.c_str(), 0) == 0;
}

bool compare(const Field& field, const Scalar& value, std::string_view comparator, const Scalar& wanted) {
  if (comparator.starts_with('<')) return comparator == "<" ? value < wanted : value <= wanted;
  if (comparator.starts_with('>')) return comparator == ">" ? value > wanted : value >= wanted;
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return value == wanted;
  const auto& pattern = std::get<std::string>(wanted);
  if (comparator == ":" && !field.is_repeated()) return fits_pattern(*text, "*" + pattern + "*");
  // A resource goes by its id too.
  return fits_pattern(*text, pattern) ||
         (field.name() == "name" && fits_pattern(std::string(last_name(*text)), pattern));
}

Test any_element(const Field& field, Test test) {
  return [&field, test = std::move(test)](const pb::Message& message) {
    for (int i = 0; i < count_of(message, field); ++i) {
      if (test(message_at(message, field, i))) return true;
    }
    return false;
  };
}

Test with_key(const Field& map, std::string key, Test test) {
  return any_element(map, [&map, key = std::move(key), test = std::move(test)](const pb::Message& pair) {
    return scalar_at(pair, *map.message_type()->map_key(), 0) == Scalar(key) && test(pair);
  });
}

class RestrictionMaker {
 public:
  RestrictionMaker(std::string_view comparator, std::string value)
      : comparator_(comparator), value_(std::move(value)) {}

  // `rest` is the path below the field.
  Test at_field(const Field& field, std::span<const std::string> rest) const {
    const Test anything = [](const pb::Message&) { return true; };
    if (rest.empty() && asks_presence()) return presence(field);
    if (field.is_map() && rest.empty() && comparator_ == ":") return with_key(field, value_, anything);
    if (field.is_map() && !rest.empty()) {
      const bool only_key = rest.size() == 1 && asks_presence();
      return with_key(field, rest.front(),
                      only_key ? anything : at_field(*field.message_type()->map_value(), rest.subspan(1)));
    }
    if (is_scalar(field) != rest.empty()) {
      throw Error(ErrorKind::kInvalid, field.json_name() + (rest.empty() ? " is not a single value; name one inside it"
                                                                         : " is a single value, with no fields"));
    }
    if (rest.empty()) return comparison(field);
    return any_element(field, at_field(require_field(*field.message_type(), rest.front()), rest.subspan(1)));
  }

 private:
  bool asks_presence() const { return comparator_ == ":" && value_ == "*"; }

  static Test presence(const Field& field) {
    return [&field](const pb::Message& message) {
      return field.is_repeated() ? count_of(message, field) > 0 : message.GetReflection()->HasField(message, &field);
    };
  }

  Test comparison(const Field& field) const {
    return [&field, comparator = comparator_, wanted = parse_as(field, value_)](const pb::Message& message) {
      for (int i = 0; i < count_of(message, field); ++i) {
        if (compare(field, scalar_at(message, field, i), comparator, wanted)) return true;
      }
      return false;
    };
  }

  std::string comparator_;
  std::string value_;
};

}  // namespace

Filter make_restriction(const pb::Descriptor& type, const Strings& path, std::string_view comparator,
                        const std::string& value) {
  if (comparator == "!=") return std::not_fn(make_restriction(type, path, "=", value));
  return RestrictionMaker(comparator, value).at_field(require_field(type, path.front()), std::span(path).subspan(1));
}

}  // namespace hostler::api
