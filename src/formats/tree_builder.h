#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/document.h"

namespace hostler {

// Makes a document's tree from a parser's events, and refuses as soon as it passes a limit.
class TreeBuilder {
 public:
  // The parser's number for an anchor; 0 is none.
  using Anchor = size_t;

  explicit TreeBuilder(std::string file) : file_(std::move(file)) {}

  // In a mapping these give keys and values by turns.
  void add_null(int line, Anchor anchor = 0);
  void add_scalar(int line, std::string text, Anchor anchor = 0, Node::Style style = Node::Style::kQuoted);
  void add_alias(int line, Anchor anchor);
  // A bare "<<", which as a key merges its value into the mapping.
  void add_merge_key(int line);
  void open(int line, Node::Kind kind, Anchor anchor = 0);
  void close();

  [[noreturn]] void refuse(int line, std::string_view message) const;

  // Where the innermost unfinished collection starts; 0 if there is none.
  int open_line() const { return open_.empty() ? 0 : open_.back().node.line; }
  // Empty until a value other than null is complete.
  const NodePtr& root() const { return root_; }

 private:
  // A finished node, and what each use of it counts towards the limits.
  struct Subtree {
    NodePtr node;
    size_t values = 1;
    size_t bytes = 0;
    size_t levels = 0;
  };

  struct Collection {
    Node node;
    Anchor anchor;
    size_t values_before;
    size_t bytes_before;
    size_t inner_levels = 0;
    // A key that waits for its value.
    std::optional<Entry> pending;
    std::vector<Entry> merges;
  };

  bool expects_key() const;
  void count(int line, size_t values, size_t bytes, size_t levels);
  void add(int line, const Subtree& subtree, Anchor anchor);
  void attach(int line, const Subtree& subtree, Anchor anchor);
  void merge(Collection& mapping) const;

  std::string file_;
  std::vector<Collection> open_;
  std::map<Anchor, Subtree> anchors_;
  size_t values_ = 0;
  size_t bytes_ = 0;
  NodePtr root_;
};

// The length of the longest start of the text that is valid UTF-8 without a NUL.
size_t clean_prefix(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
// A lone CR is a line end too.
std::string with_unix_line_ends(std::string_view text);

void parse_json_events(std::string_view text, TreeBuilder& builder);
void parse_yaml_events(std::string_view text, TreeBuilder& builder);

}  // namespace hostler
