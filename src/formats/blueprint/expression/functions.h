#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/text.h"
#include "formats/blueprint/expression/evaluate.h"

// Terraform's functions, and ghpc_stage.
namespace hostler::blueprint {

inline constexpr size_t kAnyNumber = SIZE_MAX;

struct Call {
  const List& arguments;
  const Context& context;

  const Value& operator[](size_t index) const { return arguments[index]; }
  size_t size() const { return arguments.size(); }
  // An argument that must be known now.
  const std::string& text(size_t index) const { return arguments[index].known_text(); }
};

struct Function {
  std::string name;
  size_t fewest_arguments;
  size_t most_arguments;
  Value (*run)(const Call& call);
};

using Functions = std::vector<Function>;

// Sorted, with try and can.
const Strings& function_names();
Value call_function(const std::string& name, const List& arguments, const Context& context);

// One for each file of functions.
Functions collection_functions();
Functions encoding_functions();
Functions format_functions();
Functions number_functions();
Functions text_functions();

// What they share.
[[noreturn]] void fail(const std::string& message);
// Refuses values with a reference anywhere in them.
void require_known(const List& values);
// Where each character starts, and then the size.
std::vector<size_t> character_offsets(const std::string& text);
std::string to_json_text(const Value& value);
// Lists within the list, to any depth, give their items.
List flattened(const List& items);

}  // namespace hostler::blueprint
