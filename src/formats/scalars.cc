#include "formats/scalars.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace hostler {
namespace {

namespace pb = google::protobuf;
using pb::util::TimeUtil;

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw Error(ErrorKind::kInvalid, fmt::format("{} {}", quote(text), cause));
}

template <typename Number>
Number parse_number(std::string_view text) {
  std::string_view digits = text;
  if (digits.starts_with('+')) digits.remove_prefix(1);
  // "2.0" is 2, but "2.000" may be two thousand.
  if (digits.ends_with(".0") || digits.ends_with(".00")) digits = digits.substr(0, digits.rfind('.'));
  Number value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error == std::errc::result_out_of_range) refuse(text, "is too large");
  if (error != std::errc() || end != digits.end()) {
    refuse(text, std::is_integral_v<Number> ? "is not a whole number; write only digits" : "is not a number");
  }
  return value;
}

// Removes the characters at the start that are in the alphabet, and returns them.
std::string_view take(std::string_view& text, std::string_view alphabet) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(alphabet));
  text.remove_prefix(taken.size());
  return taken;
}

pb::Timestamp parse_timestamp(std::string_view text) {
  pb::Timestamp time;
  if (!TimeUtil::FromString(std::string(text), &time)) refuse(text, "is not a time such as 2026-01-31T14:05:09Z");
  return time;
}

// Blanks matter in scripts, files' content, descriptions, and the values of labels and metadata.
bool keeps_blanks(const pb::FieldDescriptor& field) {
  const std::string& name = field.name();
  const std::string& parent = field.containing_type()->name();
  return name.ends_with("script") || name.ends_with("scripts") || name == "description" || name == "content" ||
         name == "daemon_config" || (name == "value" && (parent == "LabelsEntry" || parent == "MetadataEntry"));
}

}  // namespace

bool parse_bool(std::string_view text) {
  const std::string word = lower(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  refuse(text, "is not true or false");
}

pb::Duration parse_duration(std::string_view text) {
  constexpr std::string_view kAdvice = "is not a duration; write it like 300s, 5m, 1h30m or 7d";
  constexpr std::string_view kDigits = "0123456789";
  constexpr size_t kNanoDigits = 9;
  constexpr int64_t kNanosPerSecond = 1'000'000'000;
  static const std::map<std::string_view, int64_t> kUnits{{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}};

  std::string lowered = lower(text);
  if (lowered.find_first_not_of("0123456789.") == std::string::npos) lowered += 's';
  std::string_view rest = lowered;
  int64_t seconds = 0;
  int64_t nanos = 0;
  for (int64_t last_unit = INT64_MAX; !rest.empty(); take(rest, " ")) {
    const std::optional<int64_t> whole = parse_int(take(rest, kDigits));
    const std::string_view point = take(rest, ".");
    std::string fraction(take(rest, kDigits));
    take(rest, " ");
    const auto unit = kUnits.find(take(rest, "dhms"));
    if (!whole || point.size() > 1 || unit == kUnits.end() || unit->second >= last_unit) refuse(text, kAdvice);
    if (*whole > TimeUtil::kDurationMaxSeconds / unit->second / std::ssize(kUnits)) refuse(text, "is too long");
    fraction.resize(kNanoDigits, '0');
    seconds += *whole * unit->second;
    nanos += parse_int(fraction).value_or(0) * unit->second;
    last_unit = unit->second;
  }
  pb::Duration duration;
  duration.set_seconds(seconds + nanos / kNanosPerSecond);
  duration.set_nanos(static_cast<int>(nanos % kNanosPerSecond));
  return duration;
}

std::string fold(std::string_view name) {
  std::string folded = lower(trim(name));
  std::erase_if(folded, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return folded;
}

const pb::FieldDescriptor* find_field(const pb::Descriptor& type, std::string_view name) {
  const std::string folded = fold(name);
  for (int i = 0; i < type.field_count(); ++i) {
    if (fold(type.field(i)->name()) == folded) return type.field(i);
  }
  return nullptr;
}

const pb::FieldDescriptor& require_field(const pb::Descriptor& type, const std::string& name) {
  if (const pb::FieldDescriptor* field = find_field(type, name)) return *field;
  Strings names;
  for (int i = 0; i < type.field_count(); ++i) names.push_back(type.field(i)->json_name());
  const auto meant = closest(name, names);
  throw Error(ErrorKind::kInvalid, fmt::format("there is no field {}; {}", quote(name),
                                               meant ? fmt::format("did you mean {}?", quote(*meant))
                                                     : "the fields there are " + join(names, ", ")));
}

const pb::EnumValueDescriptor& parse_enum(std::string_view text, const pb::EnumDescriptor& type) {
  const std::string folded = fold(text);
  const std::optional<int64_t> number = parse_int(trim(text));
  Strings names;
  for (int i = 0; i < type.value_count(); ++i) {
    const pb::EnumValueDescriptor& value = *type.value(i);
    if (fold(value.name()) == folded || number == value.number()) return value;
    if (value.number() != 0 || type.value_count() == 1) names.push_back(value.name());
  }
  const std::optional<std::string> likely = closest(text, names);
  refuse(text, fmt::format("is not one of {}{}", join(names, ", "),
                           likely ? fmt::format("; did you mean \"{}\"?", *likely) : ""));
}

bool is_scalar(const pb::FieldDescriptor& field) {
  const pb::Descriptor* type = field.message_type();
  return type == nullptr || type == pb::Duration::descriptor() || type == pb::Timestamp::descriptor();
}

void store_scalar(const std::string& text, pb::Message& message, const pb::FieldDescriptor& field) {
  using R = pb::Reflection;
  const R& reflection = *message.GetReflection();
  const auto store = [&](auto set, auto add, auto value) {
    (reflection.*(field.is_repeated() ? add : set))(&message, &field, std::move(value));
  };
  const auto store_message = [&](const pb::Message& value) {
    (field.is_repeated() ? reflection.AddMessage(&message, &field) : reflection.MutableMessage(&message, &field))
        ->CopyFrom(value);
  };
  const std::string_view word = trim(text);
  switch (field.cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_STRING:
      return store(&R::SetString, &R::AddString, keeps_blanks(field) ? text : std::string(word));
    case pb::FieldDescriptor::CPPTYPE_INT32:
      return store(&R::SetInt32, &R::AddInt32, parse_number<int32_t>(word));
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return store(&R::SetInt64, &R::AddInt64, parse_number<int64_t>(word));
    case pb::FieldDescriptor::CPPTYPE_UINT32:
      return store(&R::SetUInt32, &R::AddUInt32, parse_number<uint32_t>(word));
    case pb::FieldDescriptor::CPPTYPE_UINT64:
      return store(&R::SetUInt64, &R::AddUInt64, parse_number<uint64_t>(word));
    case pb::FieldDescriptor::CPPTYPE_FLOAT:
      return store(&R::SetFloat, &R::AddFloat, parse_number<float>(word));
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
      return store(&R::SetDouble, &R::AddDouble, parse_number<double>(word));
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return store(&R::SetBool, &R::AddBool, parse_bool(word));
    case pb::FieldDescriptor::CPPTYPE_ENUM:
      return store(&R::SetEnum, &R::AddEnum, &parse_enum(word, *field.enum_type()));
    case pb::FieldDescriptor::CPPTYPE_MESSAGE:
      if (field.message_type() == pb::Duration::descriptor()) return store_message(parse_duration(word));
      return store_message(parse_timestamp(word));
  }
}

}  // namespace hostler
