#include "api/google/filter.h"

#include <fmt/core.h>

#include <array>

#include "api/google/restriction.h"
#include "base/error.h"

namespace hostler::api {
namespace {

namespace pb = google::protobuf;

constexpr size_t kLongestFilter = 2048;
constexpr int kDeepest = 32;

// In AIP-160, OR binds more tightly than AND, and a blank between two terms means AND.
class FilterParser {
 public:
  FilterParser(std::string_view text, const pb::Descriptor& type) : rest_(text), type_(type) {}

  Filter parse() {
    Filter whole = conjunction(0);
    if (!rest_.empty()) refuse("this bracket was never opened");
    return whole;
  }

 private:
  Filter conjunction(int depth) {
    if (depth > kDeepest) refuse(fmt::format("brackets may be nested {} deep", kDeepest));
    std::vector<Filter> parts{disjunction(depth)};
    while (take_keyword("AND") || !(rest_.empty() || rest_.starts_with(')'))) parts.push_back(disjunction(depth));
    return [parts = std::move(parts)](const pb::Message& message) {
      return std::ranges::all_of(parts, [&](const Filter& part) { return part(message); });
    };
  }

  Filter disjunction(int depth) {
    std::vector<Filter> parts{term(depth)};
    while (take_keyword("OR")) parts.push_back(term(depth));
    return [parts = std::move(parts)](const pb::Message& message) {
      return std::ranges::any_of(parts, [&](const Filter& part) { return part(message); });
    };
  }

  Filter term(int depth) {
    const bool negated = take_keyword("NOT") || take("-");
    const bool bracketed = take("(");
    Filter inner = bracketed ? conjunction(depth + 1) : restriction();
    if (bracketed && !take(")")) refuse("a bracket is never closed");
    return negated ? std::not_fn(std::move(inner)) : std::move(inner);
  }

  Filter restriction() {
    constexpr std::array<std::string_view, 7> kComparators{"<=", ">=", "!=", "<", ">", "=", ":"};
    Strings path{word(" ()<>=!:.")};
    while (rest_.starts_with('.') && take(".")) path.push_back(word(" ()<>=!:."));
    const auto* comparator = std::ranges::find_if(kComparators, [&](std::string_view sign) { return take(sign); });
    if (comparator == kComparators.end()) refuse("a field must be followed by one of = != < <= > >= :");
    return make_restriction(type_, path, *comparator, word(" ()"));
  }

  // In quotes, or bare up to one of the stops.
  std::string word(std::string_view stops) {
    rest_ = trim(rest_);
    if (!rest_.starts_with('"') && !rest_.starts_with('\'')) {
      const std::string_view bare = rest_.substr(0, rest_.find_first_of(stops));
      if (bare.empty()) refuse("a field or a value is missing");
      rest_.remove_prefix(bare.size());
      return std::string(bare);
    }
    std::string text;
    for (size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == rest_.front()) {
        rest_.remove_prefix(i + 1);
        return text;
      }
      if (rest_[i] == '\\' && i + 1 < rest_.size()) ++i;
      text += rest_[i];
    }
    refuse("this quote is never closed");
  }

  bool take(std::string_view sign) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  bool take_keyword(std::string_view keyword) {
    rest_ = trim(rest_);
    return rest_.substr(0, rest_.find_first_of(" (")) == keyword && take(keyword);
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw Error(ErrorKind::kInvalid, fmt::format("{}, at {}", cause, rest_.empty() ? "the end" : quote(rest_)));
  }

  std::string_view rest_;
  const pb::Descriptor& type_;
};

}  // namespace

Filter parse_filter(std::string_view text, const pb::Descriptor& type) {
  if (trim(text).empty()) return {};
  try {
    if (text.size() > kLongestFilter)
      throw Error(ErrorKind::kInvalid, fmt::format("it is longer than {} characters", kLongestFilter));
    return FilterParser(text, type).parse();
  } catch (const Error& error) {
    throw Error(ErrorKind::kInvalid, fmt::format("filter: {}", error.what()),
                "A filter looks like: labels.env = \"dev\" AND NOT reconciling = true");
  }
}

}  // namespace hostler::api
