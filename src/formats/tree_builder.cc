#include "formats/tree_builder.h"

#include <fmt/core.h>
#include <google/protobuf/stubs/common.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace hostler {

size_t clean_prefix(std::string_view text) {
  const size_t valid = google::protobuf::internal::UTF8SpnStructurallyValid({text.data(), text.size()});
  return std::min(valid, text.find('\0'));
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

std::string with_unix_line_ends(std::string_view text) {
  return replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
}

void TreeBuilder::refuse(int line, std::string_view message) const {
  throw Error(ErrorKind::kInvalid, fmt::format("{}:{}: {}", file_, line, message));
}

void TreeBuilder::add_null(int line, Anchor anchor) {
  add(line, {std::make_shared<Node>(Node{Node::Kind::kNull, line})}, anchor);
}

void TreeBuilder::add_scalar(int line, std::string text, Anchor anchor, Node::Style style) {
  const size_t bytes = text.size();
  if (clean_prefix(text) < bytes) refuse(line, "an escape here makes a NUL or a byte that is not UTF-8");
  add(line, {std::make_shared<Node>(Node{Node::Kind::kScalar, line, std::move(text), {}, {}, style}), 1, bytes},
      anchor);
}

void TreeBuilder::add_alias(int line, Anchor anchor) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) refuse(line, "this alias stands inside the value that it names");
  add(line, found->second, 0);
}

void TreeBuilder::add_merge_key(int line) {
  if (expects_key()) {
    open_.back().pending = Entry{.line = line, .merged = true};
  } else {
    add_scalar(line, "<<");
  }
}

void TreeBuilder::open(int line, Node::Kind kind, Anchor anchor) {
  count(line, 1, 0, 1);
  open_.push_back({Node{kind, line}, anchor, values_ - 1, bytes_});
}

void TreeBuilder::close() {
  Collection done = std::move(open_.back());
  open_.pop_back();
  if (!done.merges.empty()) merge(done);
  const int line = done.node.line;
  attach(line,
         {std::make_shared<Node>(std::move(done.node)), values_ - done.values_before, bytes_ - done.bytes_before,
          done.inner_levels + 1},
         done.anchor);
}

bool TreeBuilder::expects_key() const {
  return !open_.empty() && open_.back().node.kind == Node::Kind::kMapping && !open_.back().pending;
}

void TreeBuilder::count(int line, size_t values, size_t bytes, size_t levels) {
  values_ += values;
  bytes_ += bytes;
  if (open_.size() + levels > kMostLevels) refuse(line, "the file is nested more than 100 levels deep");
  if (values_ > kMostValues) refuse(line, "the file has more than 100,000 values, counting what its aliases stand for");
  if (bytes_ > kLargestDocument) refuse(line, "the file is larger than 10 MB, counting what its aliases stand for");
}

void TreeBuilder::add(int line, const Subtree& subtree, Anchor anchor) {
  count(line, expects_key() ? 0 : subtree.values, subtree.bytes, subtree.levels);
  attach(line, subtree, anchor);
}

void TreeBuilder::attach(int line, const Subtree& subtree, Anchor anchor) {
  if (anchor != 0) anchors_[anchor] = subtree;
  if (open_.empty()) {
    // An empty document, as after a final "---", says nothing.
    if (subtree.node->kind == Node::Kind::kNull) return;
    if (root_) refuse(line, "a second document starts here, and a file holds one; remove it, or mend the indentation");
    root_ = subtree.node;
    return;
  }
  Collection& parent = open_.back();
  parent.inner_levels = std::max(parent.inner_levels, subtree.levels);
  if (parent.node.kind == Node::Kind::kList) {
    parent.node.items.push_back(subtree.node);
  } else if (parent.pending) {
    parent.pending->value = subtree.node;
    (parent.pending->merged ? parent.merges : parent.node.entries).push_back(std::move(*parent.pending));
    parent.pending.reset();
  } else if (subtree.node->kind == Node::Kind::kScalar) {
    parent.pending = Entry{subtree.node->text, line};
  } else {
    refuse(line, "a key must be text, not null, a list or a mapping; put it in quotes");
  }
}

// The mapping's own keys win, then those of earlier sources.
void TreeBuilder::merge(Collection& mapping) const {
  std::set<std::string> keys;
  for (const Entry& entry : mapping.node.entries) keys.insert(entry.key);
  for (const Entry& merge : mapping.merges) {
    const bool several = merge.value->kind == Node::Kind::kList;
    for (const NodePtr& source : several ? merge.value->items : std::vector{merge.value}) {
      if (source->kind != Node::Kind::kMapping) refuse(merge.line, "<< takes a mapping, or a list of mappings");
      for (const Entry& entry : source->entries) {
        if (keys.insert(entry.key).second) mapping.node.entries.push_back({entry.key, entry.line, entry.value, true});
      }
    }
  }
}

}  // namespace hostler
