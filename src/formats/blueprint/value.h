#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/text.h"

// The values of the blueprint language, which are Terraform's.
namespace hostler::blueprint {

// Of any one value, counting a shared part each time that it is used.
inline constexpr size_t kMostValueBytes = size_t{16} * 1024 * 1024;
inline constexpr size_t kMostValueParts = 200'000;
inline constexpr size_t kMostValueLevels = 100;

// Where a value was written. What a module made has none.
struct Origin {
  // A file's name or, with line 0, a flag's.
  std::shared_ptr<const std::string> source;
  int line = 0;

  explicit operator bool() const { return source != nullptr; }
};

// A limit is passed, or a value is not known yet: faults that an expression's try() must not hide.
class Unevaluable : public Error {
 public:
  explicit Unevaluable(const std::string& message) : Error(ErrorKind::kInvalid, message) {}
};

// For what is about to be built, so that it is refused before it takes the memory.
void check_size(size_t bytes, size_t parts = 1);

class Value;
using List = std::vector<Value>;
using Object = std::map<std::string, Value, std::less<>>;

// Immutable, and cheap to copy. One that would pass a limit is thrown as kInvalid.
class Value {
 public:
  enum class Type { kNull, kBool, kNumber, kString, kList, kObject };

  Value() = default;
  Value(bool flag);
  Value(int number) : Value(static_cast<double>(number)) {}
  Value(int64_t number) : Value(static_cast<double>(number)) {}
  Value(double number);
  Value(const char* text) : Value(std::string(text)) {}
  Value(std::string text);
  Value(List items);
  Value(Object fields);

  // Text that holds a reference to something known only after creation, in the form that the model has for it.
  // It can be passed on and joined to other text, but not inspected. `what` names it for messages.
  static Value deferred(std::string text, std::string what);
  // A number or a bool that keeps its spelling for use as text, such as the 0755 of a file's mode.
  Value spelled(std::string text) const;
  Value at(Origin origin) const;
  // As the result of an expression that stands there.
  Value through(Origin expression) const;

  Type type() const;
  bool is(Type type) const { return this->type() == type; }
  bool is_null() const { return is(Type::kNull); }
  const Origin& origin() const { return origin_; }
  // The last expression that it came through, or else its origin.
  const Origin& position() const { return expression_ ? expression_ : origin_; }
  // Names the first reference in it, at any depth. Empty if all of it is known.
  const std::string& awaits() const;
  size_t bytes() const;
  size_t parts() const;

  // These convert as Terraform does, so "5" is a number and 5 is text. What they cannot convert is thrown as kInvalid.
  bool flag() const;
  double number() const;
  int64_t integer() const;
  // With its references, if it has any.
  const std::string& text() const;
  // Refuses text with references.
  const std::string& known_text() const;
  const List& items() const;
  const Object& fields() const;
  // Null unless this is an object with that key.
  Value operator[](std::string_view key) const;

  // Origins and spellings aside.
  bool operator==(const Value& other) const;

 private:
  struct Content;

  explicit Value(Content content);
  [[noreturn]] void refuse(std::string_view wanted) const;

  std::shared_ptr<const Content> content_;
  Origin origin_;
  Origin expression_;
};

// "a list", "an object", "null", or the value itself, for a message.
std::string describe(const Value& value);
// "; did you mean \"X\"?", or nothing.
std::string suggestion(std::string_view word, const Strings& candidates);
// A key or an id as a message shows it.
std::string shown(std::string_view name);

}  // namespace hostler::blueprint
