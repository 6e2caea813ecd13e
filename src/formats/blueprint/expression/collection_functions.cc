#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/blueprint/expression/functions.h"

namespace hostler::blueprint {
namespace {

using Type = Value::Type;

Value length(const Call& call) {
  if (call[0].is(Type::kList)) return std::ssize(call[0].items());
  if (call[0].is(Type::kObject)) return std::ssize(call[0].fields());
  return std::ssize(character_offsets(call.text(0))) - 1;
}

Value concat(const Call& call) {
  List all;
  for (const Value& list : call.arguments) all.insert(all.end(), list.items().begin(), list.items().end());
  return all;
}

Value merge(const Call& call) {
  Object all;
  for (const Value& object : call.arguments) {
    if (object.is_null()) continue;
    for (const auto& [key, field] : object.fields()) all[key] = field;
  }
  return all;
}

Value lookup(const Call& call) {
  if (call[0].fields().contains(call.text(1))) return call[0][call.text(1)];
  if (call.size() < 3) fail("the mapping has no key " + describe(call[1]));
  return call[2];
}

Value element(const Call& call) {
  const int64_t size = std::ssize(call[0].items());
  if (size == 0) fail("the list is empty");
  return call[0].items()[(call[1].integer() % size + size) % size];
}

Value keys(const Call& call) {
  List all;
  for (const auto& [key, field] : call[0].fields()) all.emplace_back(key);
  return all;
}

Value values(const Call& call) {
  List all;
  for (const auto& [key, field] : call[0].fields()) all.push_back(field);
  return all;
}

int64_t position(const Call& call) {
  require_known(call.arguments);
  return std::ranges::find(call[0].items(), call[1]) - call[0].items().begin();
}

Value index(const Call& call) {
  const int64_t found = position(call);
  if (found == std::ssize(call[0].items())) fail("the list does not hold " + describe(call[1]));
  return found;
}

bool is_blank(const Value& value) { return value.is_null() || (value.is(Type::kString) && value.text().empty()); }

Value coalesce(const Call& call) {
  const auto found = std::ranges::find_if_not(call.arguments, is_blank);
  if (found == call.arguments.end()) fail("every argument is null or empty");
  return *found;
}

Value coalescelist(const Call& call) {
  for (const Value& list : call.arguments) {
    if (!list.items().empty()) return list;
  }
  fail("every list is empty");
}

Value compact(const Call& call) {
  List kept = call[0].items();
  std::erase_if(kept, is_blank);
  return kept;
}

List without_repeats(const List& items) {
  require_known(items);
  std::set<std::string> seen;
  List kept;
  for (const Value& item : items) {
    if (seen.insert(to_json_text(item)).second) kept.push_back(item);
  }
  return kept;
}

// A set is a list in order, without repeats.
List as_set(const List& items) {
  List set = without_repeats(items);
  const auto all_are = [&](Type type) {
    return std::ranges::all_of(set, [&](const Value& item) { return item.is(type); });
  };
  if (all_are(Type::kNumber)) std::ranges::sort(set, {}, &Value::number);
  if (all_are(Type::kString)) std::ranges::sort(set, {}, &Value::text);
  return set;
}

// The items of the first list that all others hold, or that none holds.
Value filter_set(const Call& call, bool held) {
  require_known(call.arguments);
  List kept = as_set(call[0].items());
  for (size_t i = 1; i < call.size(); ++i) {
    std::set<std::string> other;
    for (const Value& item : call[i].items()) other.insert(to_json_text(item));
    std::erase_if(kept, [&](const Value& item) { return other.contains(to_json_text(item)) != held; });
  }
  return kept;
}

Value setproduct(const Call& call) {
  std::vector<List> rows(1);
  size_t width = 0;
  for (const Value& list : call.arguments) {
    const size_t parts = rows.size() * list.items().size() * ++width;
    check_size(0, parts);
    call.context.budget.spend(parts);
    std::vector<List> longer;
    for (const List& row : rows) {
      for (const Value& item : list.items()) longer.emplace_back(row).push_back(item);
    }
    rows = std::move(longer);
  }
  return List(rows.begin(), rows.end());
}

Value sort(const Call& call) {
  List sorted;
  for (const Value& item : call[0].items()) sorted.emplace_back(item.known_text());
  std::ranges::sort(sorted, {}, &Value::text);
  return sorted;
}

Value slice(const Call& call) {
  const List& items = call[0].items();
  const int64_t start = call[1].integer();
  const int64_t end = call[2].integer();
  if (start < 0 || start > end || end > std::ssize(items)) {
    fail(fmt::format("{} to {} is outside a list of {}", start, end, counted(std::ssize(items), "item")));
  }
  return List(items.begin() + start, items.begin() + end);
}

Value chunklist(const Call& call) {
  const List& items = call[0].items();
  if (call[1].integer() < 0) fail("the size must not be negative");
  const int64_t size = call[1].integer() == 0 ? std::ssize(items) : call[1].integer();
  List chunks;
  for (int64_t start = 0; start < std::ssize(items); start += size) {
    chunks.emplace_back(List(items.begin() + start, items.begin() + std::min(start + size, std::ssize(items))));
  }
  return chunks;
}

Value zipmap(const Call& call) {
  if (call[0].items().size() != call[1].items().size()) fail("the lists differ in length");
  Object fields;
  for (size_t i = 0; i < call[0].items().size(); ++i) fields[call[0].items()[i].known_text()] = call[1].items()[i];
  return fields;
}

Value range(const Call& call) {
  // Terraform's limit.
  constexpr size_t kMostNumbers = 1024;
  const double start = call.size() == 1 ? 0 : call[0].number();
  const double limit = call[call.size() == 1 ? 0 : 1].number();
  const double direction = limit < start ? -1 : 1;
  const double step = call.size() == 3 ? call[2].number() : direction;
  if (step == 0 || (start != limit && step * direction < 0)) fail("the step does not lead from the start to the limit");
  List numbers;
  while (true) {
    const double next = start + step * static_cast<double>(numbers.size());
    if ((limit - next) * direction <= 0) return numbers;
    if (numbers.size() == kMostNumbers) throw Unevaluable("a range has at most 1024 numbers");
    numbers.emplace_back(next);
  }
}

Value one(const Call& call) {
  if (call[0].items().size() > 1) fail("the list has more than one item");
  return call[0].items().empty() ? Value() : call[0].items().front();
}

bool is_true(const Value& value) { return !value.is_null() && value.flag(); }

}  // namespace

Functions collection_functions() {
  return {
      {"alltrue", 1, 1, [](const Call& call) -> Value { return std::ranges::all_of(call[0].items(), is_true); }},
      {"anytrue", 1, 1, [](const Call& call) -> Value { return std::ranges::any_of(call[0].items(), is_true); }},
      {"chunklist", 2, 2, chunklist},
      {"coalesce", 1, kAnyNumber, coalesce},
      {"coalescelist", 1, kAnyNumber, coalescelist},
      {"compact", 1, 1, compact},
      {"concat", 1, kAnyNumber, concat},
      {"contains", 2, 2, [](const Call& call) -> Value { return position(call) < std::ssize(call[0].items()); }},
      {"distinct", 1, 1, [](const Call& call) -> Value { return without_repeats(call[0].items()); }},
      {"element", 2, 2, element},
      {"flatten", 1, 1, [](const Call& call) -> Value { return flattened(call[0].items()); }},
      {"index", 2, 2, index},
      {"keys", 1, 1, keys},
      {"length", 1, 1, length},
      {"lookup", 2, 3, lookup},
      {"merge", 0, kAnyNumber, merge},
      {"one", 1, 1, one},
      {"range", 1, 3, range},
      {"reverse", 1, 1,
       [](const Call& call) -> Value { return List(call[0].items().rbegin(), call[0].items().rend()); }},
      {"setintersection", 1, kAnyNumber, [](const Call& call) { return filter_set(call, true); }},
      {"setproduct", 2, kAnyNumber, setproduct},
      {"setsubtract", 2, 2, [](const Call& call) { return filter_set(call, false); }},
      {"setunion", 1, kAnyNumber, [](const Call& call) -> Value { return as_set(concat(call).items()); }},
      {"slice", 3, 3, slice},
      {"sort", 1, 1, sort},
      {"tolist", 1, 1, [](const Call& call) { return call[0].is_null() ? Value() : Value(call[0].items()); }},
      {"tomap", 1, 1, [](const Call& call) { return call[0].is_null() ? Value() : Value(call[0].fields()); }},
      {"toset", 1, 1, [](const Call& call) { return call[0].is_null() ? Value() : Value(as_set(call[0].items())); }},
      {"values", 1, 1, values},
      {"zipmap", 2, 2, zipmap},
  };
}

}  // namespace hostler::blueprint
