#include "formats/gcloud/flag_item.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/binder.h"
#include "formats/gcloud/shorthand.h"
#include "formats/scalars.h"
#include "spec/checker.h"
#include "spec/names.h"

namespace hostler::gcloud {
namespace {

namespace pb = google::protobuf;

const std::string& single_value(const Node& value) {
  if (value.kind == Node::Kind::kList || value.kind == Node::Kind::kMapping) {
    throw Error(ErrorKind::kInvalid, "must be a single value, not " + describe(value));
  }
  return value.text;
}

void store_map(const NodePtr& value, pb::Message& message, const pb::FieldDescriptor& field) {
  const NodePtr mapping = as_mapping(value);
  std::set<std::string> keys;
  for (const Entry& entry : mapping->entries) {
    if (!keys.insert(entry.key).second) throw Error(ErrorKind::kInvalid, quote(entry.key) + " is given twice");
    pb::Message& pair = *message.GetReflection()->AddMessage(&message, &field);
    store_scalar(entry.key, pair, *field.message_type()->map_key());
    store_scalar(single_value(*entry.value), pair, *field.message_type()->map_value());
  }
}

void store_field(const NodePtr& value, const std::string& label, const Target& target,
                 const pb::FieldDescriptor& field) {
  pb::Message& message = target.message;
  const pb::Reflection& reflection = *message.GetReflection();
  const std::string path = target.path.empty() ? field.json_name() : target.path + "." + field.json_name();
  target.sources.record({path, label});
  if (field.is_repeated()) reflection.ClearField(&message, &field);
  if (field.is_map()) {
    labelled(label, [&] { store_map(value, message, field); });
  } else if (is_scalar(field)) {
    labelled(label, [&] {
      for (const std::string& text : field.is_repeated() ? as_texts(value) : Strings{single_value(*value)}) {
        store_scalar(text, message, field);
      }
    });
  } else if (field.is_repeated()) {
    int index = 0;
    for (const NodePtr& item : labelled(label, [&] { return as_mappings(value); })) {
      FlagItem(item, label)
          .store_rest({*reflection.AddMessage(&message, &field), element(path, index++), target.sources});
    }
  } else {
    FlagItem(value, label).store_rest({*reflection.MutableMessage(&message, &field), path, target.sources});
  }
}

}  // namespace

void refuse(const std::string& label, const std::string& message) {
  throw Error(ErrorKind::kInvalid, fmt::format("{}: {}", label, message));
}

FlagItem::FlagItem(const NodePtr& value, std::string label)
    : label_(std::move(label)), entries_(labelled(label_, [&] { return as_mapping(value); })->entries) {
  std::erase_if(entries_, [](const Entry& entry) { return entry.value->kind == Node::Kind::kNull; });
  if (const std::string id = text("id"); is_word(id, "-_") && id.size() <= kLongestLabel) label_ = element(label_, id);
  std::set<std::string> keys;
  for (const Entry& entry : entries_) {
    if (!keys.insert(fold(entry.key)).second)
      refuse(label_, fmt::format("the key {} is given twice", quote(entry.key)));
  }
}

std::vector<Entry>::const_iterator FlagItem::find(std::string_view key) const {
  return std::ranges::find(entries_, fold(key), [](const Entry& entry) { return fold(entry.key); });
}

std::string FlagItem::label(std::string_view key) const { return fmt::format("{}.{}", label_, key); }

bool FlagItem::has(std::string_view key) const { return find(key) != entries_.end(); }

std::string FlagItem::text(std::string_view key) const {
  if (!has(key)) return {};
  return labelled(label(key), [&] { return std::string(trim(single_value(*find(key)->value))); });
}

void FlagItem::set(const std::string& key, std::string text) {
  if (has(key)) entries_.erase(find(key));
  entries_.push_back({key, 0, text_node(std::move(text))});
}

void FlagItem::set_default(const std::string& key, std::string text) {
  if (!has(key)) set(key, std::move(text));
}

void FlagItem::rename(std::string_view older, const std::string& key) {
  if (has(older) && !has(key)) entries_[find(older) - entries_.begin()].key = key;
}

void FlagItem::require(std::initializer_list<std::string_view> keys) const {
  Strings missing;
  for (const std::string_view key : keys) {
    if (has(key)) continue;
    missing.emplace_back(key);
    for (const Entry& entry : entries_) {
      const bool needed = std::ranges::find(keys, fold(entry.key), fold) != keys.end();
      if (needed || !closest(fold(entry.key), {std::string(key)})) continue;
      refuse(label_, fmt::format("unknown key {}; did you mean \"{}\"?", quote(entry.key), key));
    }
  }
  if (missing.empty()) return;
  refuse(label_, fmt::format("needs the key{} {}", missing.size() > 1 ? "s" : "", join(missing, ", ")));
}

void FlagItem::forbid(std::string_view key, const std::string& reason) const {
  if (has(key)) refuse(label(key), reason);
}

NodePtr FlagItem::take(const std::string& key) {
  if (std::ranges::find(known_, key) == known_.end()) known_.push_back(key);
  if (!has(key)) return nullptr;
  NodePtr value = find(key)->value;
  entries_.erase(find(key));
  return value;
}

std::string FlagItem::take_text(const std::string& key) {
  std::string value = text(key);
  take(key);
  return value;
}

std::optional<FlagItem> FlagItem::take_item(const std::string& key) {
  const NodePtr value = take(key);
  return value ? std::optional(FlagItem(value, label(key))) : std::nullopt;
}

void FlagItem::store(const std::string& key, const Target& target, const std::string& field) {
  const NodePtr value = take(key);
  if (!value) return;
  store_field(value, label(key), target,
              *target.message.GetDescriptor()->FindFieldByCamelcaseName(field.empty() ? key : field));
}

void FlagItem::store_rest(const Target& target) {
  target.sources.record({target.path, label_});
  const pb::Descriptor& type = *target.message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) store(type.field(i)->json_name(), target);
  finish();
}

void FlagItem::finish() const {
  if (entries_.empty()) return;
  const std::string& key = entries_.front().key;
  const auto likely = closest(fold(key), known_);
  refuse(label_,
         fmt::format("unknown key {}; {}", quote(key),
                     likely ? fmt::format("did you mean \"{}\"?", *likely) : "the keys are " + join(known_, ", ")));
}

}  // namespace hostler::gcloud
