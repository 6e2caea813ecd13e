#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/text.h"
#include "formats/blueprint/value.h"
#include "formats/source_map.h"

namespace hostler::blueprint {

class Account;

// A module's input, or a part of one. Reading it enters it in the account as applied. One that the user wrote and
// that no reader has read or marked is reported as unsupported, down to the keys and items inside it.
// Nothing here throws: a value of the wrong type is reported with its line, and reads as if it were not given.
// It is a handle, which may be kept until the whole blueprint is read.
class Setting {
 public:
  // Where the value comes from, weakest first.
  enum class Source { kNone, kModuleId, kVariable, kUse, kSettings };

  // Of the input as a whole.
  Source source() const;
  // False for null too.
  bool given() const { return !peek().is_null(); }
  explicit operator bool() const { return given(); }
  // Written as null, which for a few inputs is not the same as their default.
  bool is_explicit_null() const;
  // Without marking it.
  const Value& peek() const;

  // All of it, to any depth.
  const Value& value() const;
  // Refuses what is known only after creation; script() does not.
  std::string text(const std::string& fallback = "") const;
  std::string script() const;
  bool flag(bool fallback = false) const;
  int64_t integer(int64_t fallback = 0) const;
  double number(double fallback = 0) const;
  Strings texts() const;
  std::map<std::string, std::string> text_map() const;

  // These mark nothing: each part is to be read or marked in its turn.
  Setting operator[](const std::string& key) const;
  // Without the null ones. A lone value is a list of one, and lists within the list are flattened.
  std::vector<Setting> items() const;
  Strings keys() const;

  // These cover all of its parts, outrank having been read, and do nothing unless it is given.
  // `why` follows its name and a colon: "local machines have no boot disk".
  const Setting& without_effect(const std::string& why) const;
  // An error, unless --ignore-unsupported is given. The reader goes on without it.
  void unsupported(const std::string& why) const;

  // An error in any case. One that is not given is reported at its parent.
  void refuse(const std::string& message) const;
  // Makes the model's faults at this path, or below it, point here. Does nothing unless it is given.
  const Setting& fills(const std::string& model_path) const;
  Place place() const;

 private:
  friend class Account;
  struct State;

  explicit Setting(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace hostler::blueprint
