#include "formats/gcloud/shorthand.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "formats/binder.h"
#include "formats/tree_builder.h"

namespace hostler::gcloud {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kEscapeAdvice = "put such a value in double quotes, or start with ^;^ to separate by ;";

[[noreturn]] void refuse(const std::string& message) { throw Error(ErrorKind::kInvalid, message); }

// Removes a leading ^DELIM^ and returns the DELIM.
std::optional<std::string> take_delimiter(std::string_view& text) {
  const size_t end = text.find('^', 1);
  if (!text.starts_with('^') || end == kNone) return std::nullopt;
  if (end == 1) refuse("^^ names no separator; write one between the carets, such as ^;^");
  std::string delimiter(text.substr(1, end - 1));
  text.remove_prefix(end + 1);
  return delimiter;
}

size_t closing_quote(std::string_view text, size_t opening) {
  for (size_t i = opening + 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == '"') return i;
  }
  return kNone;
}

// Where the commas outside all quotes and brackets are, and where the first bracket closes.
struct Outline {
  std::vector<size_t> commas;
  size_t first_close = kNone;
};

Outline outline_of(std::string_view text) {
  Outline outline;
  std::string awaited;
  bool quotes_close = true;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' && quotes_close) {
      const size_t end = closing_quote(text, i);
      quotes_close = end != kNone;
      if (quotes_close) i = end;
    } else if (c == '[' || c == '{') {
      awaited += c == '[' ? ']' : '}';
    } else if (c == ']' || c == '}') {
      if (!awaited.ends_with(c)) refuse(fmt::format("{} has a stray {}; {}", quote(text), c, kEscapeAdvice));
      awaited.pop_back();
      if (awaited.empty() && outline.first_close == kNone) outline.first_close = i;
    } else if (c == ',' && awaited.empty()) {
      outline.commas.push_back(i);
    }
  }
  if (!awaited.empty()) refuse(fmt::format("{} lacks a closing {}", quote(text), awaited.back()));
  return outline;
}

// Blank parts are left out.
Strings split_outermost(std::string_view text) {
  Strings parts;
  if (const auto delimiter = take_delimiter(text))
    return absl::StrSplit(std::string(text), *delimiter, absl::SkipWhitespace());
  std::vector<size_t> ends = outline_of(text).commas;
  ends.push_back(text.size());
  size_t start = 0;
  for (const size_t end : ends) {
    if (const std::string_view part = trim(text.substr(start, end - start)); !part.empty()) parts.emplace_back(part);
    start = end + 1;
  }
  return parts;
}

std::string_view unwrapped(std::string_view text, char bracket) {
  text = trim(text);
  if (!text.starts_with(bracket) || outline_of(text).first_close != text.size() - 1) return text;
  return trim(text.substr(1, text.size() - 2));
}

std::string unquoted(std::string_view text) {
  text = trim(text);
  const bool quoted = text.size() > 1 && text.starts_with('"') && closing_quote(text, 0) == text.size() - 1;
  return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

// JSON and YAML put a colon after the first key, and the shorthand an equals sign.
bool is_document(std::string_view text) {
  const size_t mark = text.find_first_of(":=,");
  return (text.starts_with('{') || text.starts_with('[')) && mark != kNone && text[mark] == ':';
}

NodePtr with_document_read(const NodePtr& value) {
  if (value->kind != Node::Kind::kScalar) return value;
  const std::string text(trim(value->text));
  if (is_document(text)) return parse_document(text, "its JSON");
  return names_document(text) ? parse_document(read_named_file(text), text) : value;
}

}  // namespace

NodePtr text_node(std::string text) {
  return std::make_shared<Node>(Node{.kind = Node::Kind::kScalar, .text = std::move(text)});
}

Strings split_list(std::string_view text) {
  const std::string delimiter = take_delimiter(text).value_or(",");
  Strings parts = absl::StrSplit(std::string(text), delimiter);
  if (!parts.empty() && parts.back().empty()) parts.pop_back();
  return parts;
}

NodePtr as_mapping(const NodePtr& value, const char* bare_value) {
  NodePtr read = with_document_read(value);
  if (read->kind == Node::Kind::kMapping) return read;
  if (read != value || value->kind != Node::Kind::kScalar) refuse("must be keys with values, not " + describe(*read));
  Node mapping{.kind = Node::Kind::kMapping};
  for (const std::string& pair : split_outermost(unwrapped(unwrapped(value->text, '['), '{'))) {
    const size_t equals = pair.find('=');
    const std::string key = unquoted(std::string_view(pair).substr(0, equals));
    if (key.empty() || (equals == kNone && bare_value == nullptr)) {
      refuse(fmt::format("{} is not KEY=VALUE. A list goes in brackets, as in [a,b]; if a value has a comma, {}",
                         quote(pair), kEscapeAdvice));
    }
    mapping.entries.push_back({key, 0, text_node(equals == kNone ? bare_value : unquoted(pair.substr(equals + 1)))});
  }
  return std::make_shared<Node>(std::move(mapping));
}

std::vector<NodePtr> as_mappings(const NodePtr& value) {
  const NodePtr read = with_document_read(value);
  std::vector<NodePtr> items{read};
  if (read->kind == Node::Kind::kList) items = read->items;
  if (read->kind == Node::Kind::kScalar) {
    const std::string_view inside = unwrapped(read->text, '[');
    if (inside.starts_with('{') || (inside.empty() && !trim(read->text).empty())) {
      items.clear();
      for (std::string& part : split_outermost(inside)) items.push_back(text_node(std::move(part)));
    }
  }
  for (NodePtr& item : items) item = as_mapping(item);
  return items;
}

Strings as_texts(const NodePtr& value) {
  Strings texts;
  if (value->kind == Node::Kind::kMapping) refuse("must be a list, such as [a,b], not a mapping");
  for (const std::string& part : split_outermost(unwrapped(value->text, '['))) texts.push_back(unquoted(part));
  for (const NodePtr& item : value->items) {
    if (item->kind != Node::Kind::kScalar) refuse("must be a list of single values, not of " + describe(*item));
    texts.push_back(item->text);
  }
  return texts;
}

bool names_document(std::string_view text) {
  const std::string extension = lower(fs::path(text).extension().string());
  return (extension == ".json" || extension == ".yaml" || extension == ".yml") && text.find('=') == kNone;
}

bool is_structured(std::string_view text) {
  text = trim(text);
  return text.find('=') != kNone || is_document(text) || names_document(text);
}

std::string read_named_file(const std::string& path) {
  std::string text;
  try {
    text = read_file(path, kLargestDocument + 1);
  } catch (const Error& error) {
    refuse(error.what());
  }
  if (text.size() > kLargestDocument) refuse(path + " is larger than 10 MB");
  if (clean_prefix(text) < text.size()) refuse(path + " is not UTF-8 text");
  return std::string(without_byte_order_mark(text));
}

}  // namespace hostler::gcloud
