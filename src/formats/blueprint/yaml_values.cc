#include "formats/blueprint/yaml_values.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace hostler::blueprint {

Value scalar_value(const Node& node) {
  const std::string& text = node.text;
  if (node.style != Node::Style::kPlain) return text;
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  const std::string_view digits = std::string_view(text).substr(text.starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number);
  if (failure != std::errc() || end != digits.end() || !std::isfinite(number)) return text;
  return Value(number).spelled(text);
}

Origin on_line(const Origin& origin, int line) { return {origin.source, origin.line == 0 ? 0 : line}; }

Value plain_value(const Node& node, const Origin& origin) {
  if (node.kind == Node::Kind::kNull) return Value().at(origin);
  if (node.kind == Node::Kind::kScalar) return scalar_value(node).at(origin);
  if (node.kind == Node::Kind::kList) {
    List items;
    for (const NodePtr& item : node.items) items.push_back(plain_value(*item, on_line(origin, item->line)));
    return Value(std::move(items)).at(origin);
  }
  Object fields;
  for (const Entry& entry : node.entries) {
    if (!fields.emplace(trim(entry.key), plain_value(*entry.value, on_line(origin, entry.line))).second) {
      const std::string where = origin ? fmt::format("{}:{}: ", *origin.source, entry.line) : "";
      throw Error(ErrorKind::kInvalid, fmt::format("{}the key {} is given twice", where, quote(entry.key)));
    }
  }
  return Value(std::move(fields)).at(origin);
}

}  // namespace hostler::blueprint
