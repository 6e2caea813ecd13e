#include "formats/blueprint/expression/functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace hostler::blueprint {
namespace {

const std::map<std::string, Function>& all_functions() {
  static const std::map<std::string, Function> kAll = [] {
    std::map<std::string, Function> all;
    for (const auto table :
         {collection_functions, encoding_functions, format_functions, number_functions, text_functions}) {
      for (const Function& function : table()) all.emplace(function.name, function);
    }
    return all;
  }();
  return kAll;
}

std::string arity(const Function& function) {
  const auto fewest = static_cast<int64_t>(function.fewest_arguments);
  if (function.most_arguments == kAnyNumber) return "at least " + counted(fewest, "argument");
  if (function.most_arguments == function.fewest_arguments) return counted(fewest, "argument");
  return fmt::format("{} to {} arguments", fewest, function.most_arguments);
}

}  // namespace

const Strings& function_names() {
  static const Strings kNames = [] {
    Strings names{"can", "try"};
    for (const auto& [name, function] : all_functions()) names.push_back(name);
    std::ranges::sort(names);
    return names;
  }();
  return kNames;
}

Value call_function(const std::string& name, const List& arguments, const Context& context) {
  const auto found = all_functions().find(name);
  if (found == all_functions().end()) throw Unevaluable("hostler has no function " + quote(name));
  const Function& function = found->second;
  if (arguments.size() < function.fewest_arguments || arguments.size() > function.most_arguments) {
    fail(fmt::format("{}() takes {}, not {}", name, arity(function), arguments.size()));
  }
  try {
    return function.run({arguments, context});
  } catch (const Unevaluable& error) {
    throw Unevaluable(fmt::format("{}(): {}", name, error.what()));
  } catch (const Error& error) {
    fail(fmt::format("{}(): {}", name, error.what()));
  }
}

void fail(const std::string& message) { throw Error(ErrorKind::kInvalid, message); }

void require_known(const List& values) {
  for (const Value& value : values) {
    if (!value.awaits().empty()) Value::deferred("", value.awaits()).known_text();
  }
}

std::vector<size_t> character_offsets(const std::string& text) {
  std::vector<size_t> offsets;
  for (size_t i = 0; i < text.size(); ++i) {
    if ((static_cast<unsigned char>(text[i]) & 0xC0U) != 0x80U) offsets.push_back(i);
  }
  offsets.push_back(text.size());
  return offsets;
}

List flattened(const List& items) {
  List flat;
  const std::function<void(const List&)> add = [&](const List& list) {
    for (const Value& item : list) item.is(Value::Type::kList) ? add(item.items()) : flat.push_back(item);
  };
  add(items);
  return flat;
}

}  // namespace hostler::blueprint
