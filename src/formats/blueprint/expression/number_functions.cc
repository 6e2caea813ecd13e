#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/blueprint/expression/functions.h"
#include "spec/cidr.h"

namespace hostler::blueprint {
namespace {

Cidr range_of(const Call& call) {
  const std::optional<Cidr> range = Cidr::parse(call.text(0));
  if (!range) fail(describe(call[0]) + " is no IPv4 range, such as 10.0.0.0/16");
  return *range;
}

Cidr subnet(const Cidr& range, int64_t new_bits, int64_t index) {
  const std::optional<Cidr> part = range.part(new_bits, index);
  if (!part) fail(fmt::format("{} has no subnet {} whose prefix is {} bits longer", range.text(), index, new_bits));
  return *part;
}

Value address(uint64_t number) {
  const std::string range = Cidr{static_cast<uint32_t>(number), 32}.text();
  return range.substr(0, range.find('/'));
}

Value cidrsubnet(const Call& call) { return subnet(range_of(call), call[1].integer(), call[2].integer()).text(); }

Value cidrsubnets(const Call& call) {
  const Cidr range = range_of(call);
  List parts;
  uint64_t used = 0;
  for (size_t i = 1; i < call.size(); ++i) {
    const uint64_t size = subnet(range, call[i].integer(), 0).size();
    const uint64_t index = (used + size - 1) / size;
    parts.emplace_back(subnet(range, call[i].integer(), static_cast<int64_t>(index)).text());
    used = (index + 1) * size;
  }
  return parts;
}

Value cidrhost(const Call& call) {
  const Cidr range = range_of(call);
  const auto size = static_cast<int64_t>(range.size());
  const int64_t number = call[1].integer();
  if (number >= size || number < -size) fail(fmt::format("{} has no host {}", range.text(), number));
  return address(range.first + (number < 0 ? size + number : number));
}

Value cidrnetmask(const Call& call) { return address(Cidr().size() - range_of(call).size()); }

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
