#include "formats/document.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/tree_builder.h"

namespace hostler {
namespace {

// Any other text that starts with a brace is a YAML flow mapping.
bool is_json(std::string_view text) {
  text = trim(text);
  if (text.starts_with("//") || text.starts_with("/*")) return true;
  if (!text.starts_with('{')) return false;
  text = trim(text.substr(1));
  return text.starts_with('"') || text.starts_with('}');
}

}  // namespace

NodePtr parse_document(std::string_view text, const std::string& file) {
  if (text.size() > kLargestDocument) throw Error(ErrorKind::kInvalid, file + ": the file is larger than 10 MB");
  // YAML counts a lone CR as a line end, and yaml-cpp does not.
  const std::string lines = with_unix_line_ends(without_byte_order_mark(text));
  text = lines;

  TreeBuilder builder(file);
  if (const size_t good = clean_prefix(text); good < text.size()) {
    builder.refuse(1 + static_cast<int>(std::ranges::count(text.substr(0, good), '\n')),
                   text[good] == '\0' ? "this line has a NUL byte; save the file as UTF-8 text"
                                      : "this line is not valid UTF-8; save the file as UTF-8");
  }
  if (is_json(text)) {
    parse_json_events(text, builder);
  } else {
    parse_yaml_events(text, builder);
  }
  if (!builder.root()) throw Error(ErrorKind::kInvalid, file + ": the file is empty");
  return builder.root();
}

}  // namespace hostler
