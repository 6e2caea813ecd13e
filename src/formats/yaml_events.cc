#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <istream>

#include "base/text.h"
#include "formats/tree_builder.h"

namespace hostler {
namespace {

// Feeds the parser and takes its events. yaml-cpp queues every token of a [...] or {...} before it reports the first,
// so the builder's limits would come too late: the input also counts the punctuation read since the last event.
class YamlEvents final : public YAML::EventHandler, private std::streambuf {
 public:
  // The end marker makes an unclosed quote an error, which the end of the text does not.
  YamlEvents(std::string_view text, TreeBuilder& builder)
      : text_(fmt::format("{}{}...\n", text, text.ends_with('\n') ? "" : "\n")), builder_(builder) {
    setg(text_.data(), text_.data(), text_.data());
  }

  void parse() {
    std::istream input(this);
    try {
      YAML::Parser parser(input);
      while (parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::Exception& error) {
      explain(error);
    }
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma yaml-cpp reports empty documents for ever.
    if (mark.pos == document_start_) builder_.refuse(mark.line + 1, "not valid YAML: stray punctuation");
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { builder_.add_null(reached(mark), anchor); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override { builder_.add_alias(reached(mark), anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (value == "<<" && tag == "?" && anchor == YAML::NullAnchor) {
      builder_.add_merge_key(reached(mark));
    } else {
      builder_.add_scalar(reached(mark), value, anchor, style_at(mark, tag));
    }
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    builder_.open(reached(mark), Node::Kind::kList, anchor);
  }
  void OnSequenceEnd() override { builder_.close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    builder_.open(reached(mark), Node::Kind::kMapping, anchor);
  }
  void OnMapEnd() override { builder_.close(); }

 private:
  int_type underflow() override {
    constexpr ptrdiff_t kChunk = 4096;
    constexpr ptrdiff_t kMostPunctuation = 4 * kMostValues;
    char* const end = gptr() + std::min(kChunk, text_.data() + text_.size() - gptr());
    if (end == gptr()) return traits_type::eof();
    punctuation_ += std::count_if(
        gptr(), end, [](char c) { return std::string_view("[]{},:?&*!#\"'").find(c) != std::string_view::npos; });
    if (punctuation_ > kMostPunctuation) {
      builder_.refuse(line_, "the value here is too large: a file may have 100,000 values and 100 levels");
    }
    setg(text_.data(), gptr(), end);
    return traits_type::to_int_type(*gptr());
  }

  Node::Style style_at(const YAML::Mark& mark, const std::string& tag) const {
    if (static_cast<size_t>(mark.pos) < text_.size() && text_[mark.pos] == '|') return Node::Style::kLiteral;
    return tag == "?" ? Node::Style::kPlain : Node::Style::kQuoted;
  }

  int reached(const YAML::Mark& mark) {
    punctuation_ = 0;
    line_ = mark.line + 1;
    return line_;
  }

  [[noreturn]] void explain(const YAML::Exception& error) const {
    constexpr size_t kLongestCause = 200;
    if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR || error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
      builder_.refuse(line_, "not valid YAML: a quote that opens here or below is never closed");
    }
    const int last_line = line_at(text_.size()) - 2;
    const int line = std::clamp(error.mark.line + 1, 1, last_line);
    const std::string_view source = source_line(line);
    std::string cause = fmt::format("{} at {}", replace_all(printable(error.msg.substr(0, kLongestCause)), "\n", " "),
                                    quote(trim(source)));
    if (error.msg == YAML::ErrorMsg::END_OF_SEQ_FLOW || error.msg == YAML::ErrorMsg::END_OF_MAP_FLOW) {
      cause = fmt::format("the bracket on line {} lacks a comma or is never closed", builder_.open_line());
    } else if (source.find('\t') < source.find_first_not_of(" \t")) {
      cause = "this line is indented with a tab; use spaces";
    } else if (const size_t found = text_.find(":\u00A0"); found != std::string::npos) {
      builder_.refuse(line_at(found), "not valid YAML: a no-break space follows the colon; use a plain space");
    } else if (error.msg == YAML::ErrorMsg::END_OF_SEQ || error.msg == YAML::ErrorMsg::END_OF_MAP ||
               error.msg == YAML::ErrorMsg::MAP_VALUE) {
      cause += "; check the indentation, and quote a value that holds \": \"";
    }
    builder_.refuse(line, "not valid YAML: " + cause);
  }

  int line_at(size_t offset) const {
    return 1 + static_cast<int>(std::ranges::count(std::string_view(text_).substr(0, offset), '\n'));
  }

  std::string_view source_line(int line) const {
    std::string_view rest = text_;
    while (--line > 0) rest.remove_prefix(rest.find('\n') + 1);
    return rest.substr(0, rest.find('\n'));
  }

  std::string text_;
  TreeBuilder& builder_;
  int line_ = 1;
  int document_start_ = -1;
  ptrdiff_t punctuation_ = 0;
};

}  // namespace

void parse_yaml_events(std::string_view text, TreeBuilder& builder) { YamlEvents(text, builder).parse(); }

}  // namespace hostler
