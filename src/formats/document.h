#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// A YAML or JSON text as a tree that knows its lines.
namespace hostler {

inline constexpr size_t kLargestDocument = size_t{10} * 1024 * 1024;
inline constexpr size_t kMostLevels = 100;
// An alias counts as all that it stands for, here and towards the document's size.
inline constexpr size_t kMostValues = 100'000;

struct Node;
// Aliases share their node.
using NodePtr = std::shared_ptr<const Node>;

struct Entry {
  std::string key;
  int line = 0;
  NodePtr value;
  // Brought in by "<<". These come after the mapping's own entries.
  bool merged = false;
};

struct Node {
  enum class Kind { kNull, kScalar, kList, kMapping };
  // How a scalar is written. A literal one starts on the line after its "|", and keeps its lines.
  enum class Style { kQuoted, kPlain, kLiteral };

  Kind kind = Kind::kNull;
  int line = 0;
  // A scalar as written: its type is for the field that takes it to say.
  std::string text;
  std::vector<NodePtr> items;
  // In the order written. A repeated key stays, to be reported with the file's other faults.
  std::vector<Entry> entries;
  Style style = Style::kQuoted;
};

// Never a null node. A text that is empty, malformed or past a limit is thrown as kInvalid: "FILE:LINE: cause".
NodePtr parse_document(std::string_view text, const std::string& file);

}  // namespace hostler
