#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/blueprint/expression/functions.h"

namespace hostler::blueprint {
namespace {

constexpr int64_t kAddressBits = 32;

struct Range {
  int64_t first;
  int64_t prefix;

  int64_t size() const { return int64_t{1} << (kAddressBits - prefix); }
};

std::string dotted(int64_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 0xFF, address >> 8 & 0xFF, address & 0xFF);
}

Value written(const Range& range) { return fmt::format("{}/{}", dotted(range.first), range.prefix); }

Range parse_range(const std::string& text) {
  const size_t slash = text.find('/');
  const int64_t prefix = slash == std::string::npos ? -1 : parse_int(text.substr(slash + 1)).value_or(-1);
  in_addr address{};
  if (prefix < 0 || prefix > kAddressBits || inet_pton(AF_INET, text.substr(0, slash).c_str(), &address) != 1) {
    fail(quote(text) + " is no IPv4 range, such as 10.0.0.0/16");
  }
  Range range{ntohl(address.s_addr), prefix};
  range.first -= range.first % range.size();
  return range;
}

Range narrowed(const Range& range, const Value& bits) {
  if (bits.integer() < 0 || range.prefix + bits.integer() > kAddressBits) {
    fail(fmt::format("a /{} cannot be made {} bits longer", range.prefix, bits.integer()));
  }
  return {range.first, range.prefix + bits.integer()};
}

Value cidrsubnet(const Call& call) {
  const Range whole = parse_range(call.text(0));
  Range part = narrowed(whole, call[1]);
  const int64_t number = call[2].integer();
  if (number < 0 || number >= whole.size() / part.size()) fail(fmt::format("the range has no subnet {}", number));
  part.first += number * part.size();
  return written(part);
}

Value cidrsubnets(const Call& call) {
  const Range whole = parse_range(call.text(0));
  List parts;
  int64_t next = whole.first;
  for (size_t i = 1; i < call.size(); ++i) {
    Range part = narrowed(whole, call[i]);
    part.first = (next + part.size() - 1) / part.size() * part.size();
    next = part.first + part.size();
    if (next > whole.first + whole.size()) fail("the subnets do not fit in the range");
    parts.push_back(written(part));
  }
  return parts;
}

Value cidrhost(const Call& call) {
  const Range range = parse_range(call.text(0));
  const int64_t number = call[1].integer();
  if (number >= range.size() || number < -range.size()) fail(fmt::format("the range has no host {}", number));
  return dotted(range.first + (number < 0 ? range.size() + number : number));
}

Value cidrnetmask(const Call& call) { return dotted((int64_t{1} << kAddressBits) - parse_range(call.text(0)).size()); }

Value parseint(const Call& call) {
  const int64_t base = call[1].integer();
  if (base < 2 || base > 36) fail("the base must be from 2 to 36");
  const std::string_view text = call.text(0);
  int64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number, static_cast<int>(base));
  if (failure != std::errc() || end != text.end()) fail(fmt::format("{} is no number in base {}", quote(text), base));
  return number;
}

Value sum(const Call& call) {
  if (call[0].items().empty()) fail("the list is empty");
  double total = 0;
  for (const Value& item : call[0].items()) total += item.number();
  return total;
}

Value extreme(const Call& call, double direction) {
  double best = call[0].number();
  for (const Value& argument : call.arguments) {
    if ((argument.number() - best) * direction > 0) best = argument.number();
  }
  return best;
}

}  // namespace

Functions number_functions() {
  return {
      {"abs", 1, 1, [](const Call& call) -> Value { return std::abs(call[0].number()); }},
      {"ceil", 1, 1, [](const Call& call) -> Value { return std::ceil(call[0].number()); }},
      {"cidrhost", 2, 2, cidrhost},
      {"cidrnetmask", 1, 1, cidrnetmask},
      {"cidrsubnet", 3, 3, cidrsubnet},
      {"cidrsubnets", 1, kAnyNumber, cidrsubnets},
      {"floor", 1, 1, [](const Call& call) -> Value { return std::floor(call[0].number()); }},
      {"log", 2, 2, [](const Call& call) -> Value { return std::log(call[0].number()) / std::log(call[1].number()); }},
      {"max", 1, kAnyNumber, [](const Call& call) { return extreme(call, 1); }},
      {"min", 1, kAnyNumber, [](const Call& call) { return extreme(call, -1); }},
      {"parseint", 2, 2, parseint},
      {"pow", 2, 2, [](const Call& call) -> Value { return std::pow(call[0].number(), call[1].number()); }},
      {"signum", 1, 1,
       [](const Call& call) -> Value { return call[0].number() == 0 ? 0 : std::copysign(1.0, call[0].number()); }},
      {"sum", 1, 1, sum},
      {"tobool", 1, 1, [](const Call& call) { return call[0].is_null() ? Value() : Value(call[0].flag()); }},
      {"tonumber", 1, 1, [](const Call& call) { return call[0].is_null() ? Value() : Value(call[0].number()); }},
  };
}

}  // namespace hostler::blueprint
