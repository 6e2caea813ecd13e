#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "formats/blueprint/expression/functions.h"

namespace hostler::blueprint {
namespace {

using Type = Value::Type;

// As in %-08.2[1]f, each part as written.
struct Verb {
  std::string flags;
  std::string width;
  std::string precision;
  std::string position;
  std::string letter;

  bool has(char flag) const { return flags.find(flag) != std::string::npos; }
};

std::string digits(const Verb& verb, const Value& value) {
  if (std::string_view("dboxX").find(verb.letter) != std::string_view::npos) {
    return fmt::format(fmt::runtime("{:" + verb.letter + "}"), std::abs(value.integer()));
  }
  if (std::string_view("eEfgG").find(verb.letter) == std::string_view::npos) fail("there is no verb %" + verb.letter);
  const std::string precision = verb.precision.empty() ? "6" : std::to_string(std::stoi(verb.precision));
  return fmt::format(fmt::runtime("{:." + precision + verb.letter + "}"), std::abs(value.number()));
}

Value formatted(const Verb& verb, const Value& value) {
  const bool whole = value.is_null() || value.is(Type::kList) || value.is(Type::kObject) || verb.has('#');
  std::string sign;
  std::string text;
  if (!verb.width.empty() || !verb.precision.empty()) require_known({value});
  if (verb.letter == "v") {
    text = whole ? to_json_text(value) : value.text();
  } else if (verb.letter == "s" || verb.letter == "q") {
    text = value.text();
    if (!verb.precision.empty()) {
      const std::vector<size_t> offsets = character_offsets(text);
      text.resize(offsets[std::min<size_t>(std::stoi(verb.precision), offsets.size() - 1)]);
    }
    if (verb.letter == "q") text = to_json_text(text);
  } else if (verb.letter == "t") {
    text = Value(value.flag()).text();
  } else {
    text = digits(verb, value);
    if (verb.has(' ')) sign = " ";
    if (verb.has('+')) sign = "+";
    if (value.number() < 0) sign = "-";
  }
  const int64_t width = verb.width.empty() ? 0 : std::stoi(verb.width);
  const size_t gap = std::max<int64_t>(0, width - std::ssize(sign) - (std::ssize(character_offsets(text)) - 1));
  if (verb.has('-')) return Value::deferred(sign + text + std::string(gap, ' '), value.awaits());
  return Value::deferred((verb.has('0') ? sign + std::string(gap, '0') : std::string(gap, ' ') + sign) + text,
                         value.awaits());
}

// The first argument is the format.
Value format(const List& arguments, Budget& budget) {
  static const RE2 kVerb(R"(%([-+ #0]*)(\d{0,4})(?:\.(\d{1,2}))?(?:\[(\d{1,4})\])?([a-zA-Z%]))");
  TextBuilder builder;
  const auto add = [&](const Value& piece) {
    budget.spend_on(piece);
    builder.add(piece);
  };
  size_t next = 1;
  size_t highest = 0;
  budget.spend_on(arguments[0]);
  re2::StringPiece rest = arguments[0].text();
  while (!rest.empty()) {
    const size_t plain = std::min(rest.find('%'), rest.size());
    add(Value::deferred(std::string(rest.substr(0, plain)), arguments[0].awaits()));
    rest.remove_prefix(plain);
    if (rest.empty()) break;
    Verb verb;
    if (!RE2::Consume(&rest, kVerb, &verb.flags, &verb.width, &verb.precision, &verb.position, &verb.letter)) {
      fail("cannot read the verb at " + quote(std::string(rest)));
    }
    if (verb.letter == "%") {
      add("%");
      continue;
    }
    if (!verb.position.empty()) next = std::stoi(verb.position);
    if (next == 0 || next >= arguments.size()) fail("the format has a verb with no argument");
    highest = std::max(highest, next);
    budget.spend_on(arguments[next]);
    add(formatted(verb, arguments[next++]));
  }
  if (highest + 1 < arguments.size()) fail("there are more arguments than the format has verbs");
  return builder.finish();
}

Value formatlist(const Call& call) {
  const auto first = std::ranges::find(call.arguments, Type::kList, &Value::type);
  const size_t count = first == call.arguments.end() ? 1 : first->items().size();
  for (const Value& argument : call.arguments) {
    if (argument.is(Type::kList) && argument.items().size() != count) fail("the lists differ in length");
  }
  List results;
  for (size_t i = 0; i < count; ++i) {
    call.context.budget.spend(call.size());
    List row;
    for (const Value& argument : call.arguments)
      row.push_back(argument.is(Type::kList) ? argument.items()[i] : argument);
    results.push_back(format(row, call.context.budget));
  }
  return results;
}

}  // namespace

Functions format_functions() {
  return {
      {"format", 1, kAnyNumber, [](const Call& call) { return format(call.arguments, call.context.budget); }},
      {"formatlist", 1, kAnyNumber, formatlist},
  };
}

}  // namespace hostler::blueprint
