#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace hostler::gce {

// A body of Google's APIs. These leave out whatever is empty, so reading forgives: what is absent, or of another
// type, reads as "", 0, false or no items. Writing does the like: a member that is null is left out.
//
//   Json body{{"name", name}, {"mtu", if_set(mtu)}, {"routingConfig", {{"routingMode", "GLOBAL"}}}};
//   body.at("tags").at("items").add("login");
//   reply["networkInterfaces"].item(0)["networkIP"].text();
class Json {
 public:
  using Items = std::vector<Json>;
  using Members = std::map<std::string, Json, std::less<>>;
  struct Member;

  Json() = default;
  Json(bool flag) : value_(flag) {}
  Json(int number) : value_(int64_t{number}) {}
  Json(int64_t number) : value_(number) {}
  Json(double number) : value_(number) {}
  Json(const char* text) : value_(std::string(text)) {}
  Json(std::string_view text) : value_(std::string(text)) {}
  Json(std::string text) : value_(std::move(text)) {}
  Json(Items items) : value_(std::move(items)) {}
  Json(Members members) : value_(std::move(members)) {}
  // An object.
  Json(std::initializer_list<Member> members);

  // {}
  static Json object() { return Members(); }
  // [item]
  static Json list_of(Json item);
  // Of a range of strings, and of a map of strings. Null where that is empty.
  template <typename Range>
  static Json list(const Range& range) {
    Json made;
    for (const auto& item : range) made.add(item);
    return made;
  }
  template <typename Map>
  static Json map(const Map& map) {
    Json made;
    for (const auto& [key, value] : map) made.at(key) = value;
    return made;
  }

  // Throws kInvalid.
  static Json parse(std::string_view text);
  // Keys are sorted, so equal values give equal text.
  std::string dump() const;

  bool is_null() const { return value_.index() == 0; }
  bool has(std::string_view key) const { return !(*this)[key].is_null(); }
  const Json& operator[](std::string_view key) const;
  const Json& item(size_t index) const;
  const Items& items() const;
  const Members& members() const;
  const std::string& text() const;
  // Of a number, or of one in a string, as 64-bit numbers travel.
  int64_t number() const;
  bool flag() const;

  // These make this an object, or a list, if it is none.
  Json& at(std::string_view key);
  void add(Json item);

  bool operator==(const Json& other) const { return dump() == other.dump(); }

 private:
  friend struct JsonLibrary;
  std::variant<std::monostate, bool, int64_t, double, std::string, Items, Members> value_;
};

struct Json::Member {
  std::string key;
  Json value;
};

// Null for "", 0 and false.
template <typename Value>
Json if_set(const Value& value) {
  return value == Value() ? Json() : Json(value);
}

}  // namespace hostler::gce
