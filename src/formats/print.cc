#include "formats/print.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/text.h"
#include "spec/names.h"

namespace hostler {
namespace {

namespace pb = google::protobuf;

// A value of protobuf's JSON mapping.
struct Value {
  // A literal is a number or a boolean.
  enum class Kind { kLiteral, kString, kList, kObject };

  Kind kind;
  std::string text;
  std::vector<Value> children;
  // Within an object.
  std::string key;

  bool is_collection() const { return kind == Kind::kList || kind == Kind::kObject; }
};

Value literal(const auto& value) { return {Value::Kind::kLiteral, fmt::format("{}", value)}; }
Value string_value(std::string text) { return {Value::Kind::kString, std::move(text)}; }
Value real(auto number) {
  if (std::isfinite(number)) return literal(number);
  return string_value(std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
}

Value value_of(const pb::Message& message);

// The index is ignored unless the field is a list.
Value element_of(const pb::Message& message, const pb::FieldDescriptor& field, int index) {
  using R = pb::Reflection;
  const R& reflection = *message.GetReflection();
  const auto get = [&](auto single, auto repeated) {
    return field.is_repeated() ? (reflection.*repeated)(message, &field, index) : (reflection.*single)(message, &field);
  };
  switch (field.cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_INT32:
      return literal(get(&R::GetInt32, &R::GetRepeatedInt32));
    case pb::FieldDescriptor::CPPTYPE_UINT32:
      return literal(get(&R::GetUInt32, &R::GetRepeatedUInt32));
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return string_value(std::to_string(get(&R::GetInt64, &R::GetRepeatedInt64)));
    case pb::FieldDescriptor::CPPTYPE_UINT64:
      return string_value(std::to_string(get(&R::GetUInt64, &R::GetRepeatedUInt64)));
    case pb::FieldDescriptor::CPPTYPE_FLOAT:
      return real(get(&R::GetFloat, &R::GetRepeatedFloat));
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
      return real(get(&R::GetDouble, &R::GetRepeatedDouble));
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return literal(get(&R::GetBool, &R::GetRepeatedBool));
    case pb::FieldDescriptor::CPPTYPE_ENUM: {
      const int number = get(&R::GetEnumValue, &R::GetRepeatedEnumValue);
      const pb::EnumValueDescriptor* known = field.enum_type()->FindValueByNumber(number);
      return known != nullptr ? string_value(known->name()) : literal(number);
    }
    case pb::FieldDescriptor::CPPTYPE_STRING: {
      const std::string text = get(&R::GetString, &R::GetRepeatedString);
      return string_value(field.type() == pb::FieldDescriptor::TYPE_BYTES ? absl::Base64Escape(text) : text);
    }
    case pb::FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  return value_of(field.is_repeated() ? reflection.GetRepeatedMessage(message, &field, index)
                                      : reflection.GetMessage(message, &field));
}

Value collection_of(const pb::Message& message, const pb::FieldDescriptor& field) {
  const pb::Reflection& reflection = *message.GetReflection();
  Value collection{field.is_map() ? Value::Kind::kObject : Value::Kind::kList};
  for (int i = 0; i < reflection.FieldSize(message, &field); ++i) {
    if (field.is_map()) {
      const pb::Message& pair = reflection.GetRepeatedMessage(message, &field, i);
      collection.children.push_back(element_of(pair, *field.message_type()->map_value(), 0));
      collection.children.back().key = element_of(pair, *field.message_type()->map_key(), 0).text;
    } else {
      collection.children.push_back(element_of(message, field, i));
    }
  }
  if (field.is_map()) std::ranges::sort(collection.children, {}, &Value::key);
  return collection;
}

Value value_of(const pb::Message& message) {
  if (const auto* span = dynamic_cast<const pb::Duration*>(&message))
    return string_value(pb::util::TimeUtil::ToString(*span));
  if (const auto* time = dynamic_cast<const pb::Timestamp*>(&message))
    return string_value(pb::util::TimeUtil::ToString(*time));
  std::vector<const pb::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  // JSON shows a Struct, and its lists and values, as the one field that is set.
  if (message.GetDescriptor()->file() == pb::Struct::descriptor()->file() && fields.size() == 1) {
    return fields[0]->is_repeated() ? collection_of(message, *fields[0]) : element_of(message, *fields[0], 0);
  }
  std::ranges::sort(fields, {}, &pb::FieldDescriptor::index);
  Value object{Value::Kind::kObject};
  for (const pb::FieldDescriptor* field : fields) {
    object.children.push_back(field->is_repeated() ? collection_of(message, *field) : element_of(message, *field, 0));
    object.children.back().key = field->json_name();
  }
  return object;
}

// The length and number of a first character that YAML does not take literally; a length of 0 for any other.
std::pair<size_t, unsigned> special_character(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, unsigned>, 5> kWide{
      {{"\u2028", 0x2028}, {"\u2029", 0x2029}, {"\uFEFF", 0xFEFF}, {"\uFFFE", 0xFFFE}, {"\uFFFF", 0xFFFF}}};
  const auto byte = [&](size_t i) { return static_cast<unsigned char>(text[i]); };
  if (absl::ascii_iscntrl(byte(0))) return {1, byte(0)};
  if (byte(0) == 0xC2 && text.size() > 1 && byte(1) < 0xA0) return {2, byte(1)};
  for (const auto& [bytes, number] : kWide) {
    if (text.starts_with(bytes)) return {bytes.size(), number};
  }
  return {0, 0};
}

// Valid in both JSON and YAML.
std::string double_quoted(std::string_view text) {
  constexpr std::string_view kEscaped = "\"\\\n\r\t";
  constexpr std::string_view kEscapes = "\"\\nrt";
  std::string out = "\"";
  while (!text.empty()) {
    const auto [length, number] = special_character(text);
    if (const size_t found = kEscaped.find(text[0]); found != std::string_view::npos) {
      out += {'\\', kEscapes[found]};
    } else if (length > 0) {
      out += fmt::format("\\u{:04x}", number);
    } else {
      out += text[0];
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return out + '"';
}

std::string empty_collection(const Value& value) { return value.kind == Value::Kind::kList ? "[]" : "{}"; }

void write_json(const Value& value, const std::string& margin, std::string& out) {
  if (value.children.empty()) {
    out += value.is_collection()                ? empty_collection(value)
           : value.kind == Value::Kind::kString ? double_quoted(value.text)
                                                : value.text;
    return;
  }
  const std::string brackets = empty_collection(value);
  const std::string inner = margin + "  ";
  for (const Value& child : value.children) {
    out += &child == value.children.data() ? brackets[0] : ',';
    out += '\n' + inner;
    if (value.kind == Value::Kind::kObject) out += double_quoted(child.key) + ": ";
    write_json(child, inner, out);
  }
  out += '\n' + margin + brackets[1];
}

// True only where every version of YAML reads the bare text as that string.
bool can_be_plain(std::string_view text) {
  constexpr std::array<std::string_view, 9> kKeywords{"true", "false", "yes", "no", "on", "off", "y", "n", "null"};
  if (!is_word(text, " _./:@,+=()-") || text.ends_with(' ') || text.ends_with(':') ||
      text.find(": ") != std::string_view::npos) {
    return false;
  }
  if (absl::ascii_isdigit(text[0])) return text.ends_with('s');
  return (absl::ascii_isalpha(text[0]) || text[0] == '/') &&
         std::ranges::find(kKeywords, lower(text)) == kKeywords.end();
}

// Blanks at either end would need indicators that parsers disagree on.
bool can_be_block(std::string_view text) {
  if (text.find('\n') == std::string_view::npos) return false;
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.empty() || trim(text) != text) return false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\n' && text[i] != '\t' && special_character(text.substr(i)).first > 0) return false;
  }
  return true;
}

std::string inline_string(std::string_view text) {
  return can_be_plain(text) ? std::string(text) : double_quoted(text);
}

// Goes on from the middle of a line. Further lines start with the margin.
void write_yaml(const Value& value, const std::string& margin, std::string& out) {
  if (value.kind == Value::Kind::kString && can_be_block(value.text)) {
    std::string_view body = value.text;
    out += body.ends_with('\n') ? "|\n" : "|-\n";
    if (body.ends_with('\n')) body.remove_suffix(1);
    for (const std::string& line : split(body, '\n')) out += line.empty() ? "\n" : margin + line + '\n';
  } else if (value.children.empty()) {
    out += value.is_collection()                ? empty_collection(value)
           : value.kind == Value::Kind::kString ? inline_string(value.text)
                                                : value.text;
    out += '\n';
  }
  const std::string inner = margin + "  ";
  for (const Value& child : value.children) {
    if (&child != value.children.data()) out += margin;
    if (value.kind == Value::Kind::kList) {
      out += "- ";
    } else {
      out += inline_string(child.key) + (child.children.empty() ? ": " : ":\n" + inner);
    }
    write_yaml(child, inner, out);
  }
}

}  // namespace

std::string print_json(const pb::Message& message) {
  std::string out;
  write_json(value_of(message), "", out);
  return out + '\n';
}

std::string print_yaml(const pb::Message& message) {
  std::string out;
  write_yaml(value_of(message), "", out);
  return out;
}

}  // namespace hostler
