#include <iterator>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/tree_builder.h"

namespace hostler {
namespace {

struct Position {
  int line = 1;
  // The parser reads one character past a number, and that may be a line end.
  int token_line = 1;
};

// The SAX interface gives no positions, so the input keeps count of how far it has been read.
class CountingIterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  CountingIterator(const char* next, Position& position) : next_(next), position_(&position) {}

  reference operator*() const { return *next_; }
  bool operator==(const CountingIterator& other) const { return next_ == other.next_; }

  CountingIterator& operator++() {
    if (*next_ == '\n') ++position_->line;
    if (static_cast<unsigned char>(*next_) > ' ') position_->token_line = position_->line;
    ++next_;
    return *this;
  }

 private:
  const char* next_;
  Position* position_;
};

class JsonEvents final : public nlohmann::json::json_sax_t {
 public:
  JsonEvents(TreeBuilder& builder, const Position& position) : builder_(builder), position_(position) {}

  bool null() override {
    builder_.add_null(position_.token_line);
    return true;
  }
  bool boolean(bool value) override { return scalar(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return scalar(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return scalar(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return scalar(text); }
  bool string(string_t& text) override { return scalar(text, Node::Style::kQuoted); }
  bool key(string_t& text) override { return scalar(text); }
  // JSON text has no such values.
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(Node::Kind::kMapping); }
  bool start_array(size_t /*size*/) override { return open(Node::Kind::kList); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool parse_error(size_t /*offset*/, const std::string& /*token*/, const nlohmann::json::exception& error) override {
    // The library's text is "[code] position: syntax error while parsing X - CAUSE", and can quote megabytes.
    constexpr size_t kLongestCause = 200;
    std::string_view cause = error.what();
    for (const std::string_view lead : {"] ", " - "}) {
      if (const size_t found = cause.find(lead); found != std::string_view::npos)
        cause.remove_prefix(found + lead.size());
    }
    builder_.refuse(position_.token_line, "not valid JSON: " + printable(cause.substr(0, kLongestCause)));
  }

 private:
  bool scalar(std::string text, Node::Style style = Node::Style::kPlain) {
    builder_.add_scalar(position_.token_line, std::move(text), 0, style);
    return true;
  }
  bool open(Node::Kind kind) {
    builder_.open(position_.token_line, kind);
    return true;
  }
  bool close() {
    builder_.close();
    return true;
  }

  TreeBuilder& builder_;
  const Position& position_;
};

}  // namespace

void parse_json_events(std::string_view text, TreeBuilder& builder) {
  Position position;
  JsonEvents events(builder, position);
  nlohmann::json::sax_parse(CountingIterator(text.begin(), position), CountingIterator(text.end(), position), &events,
                            nlohmann::json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
}

}  // namespace hostler
