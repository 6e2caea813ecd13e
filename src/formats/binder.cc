#include "formats/binder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "formats/scalars.h"

namespace hostler {
namespace {

namespace pb = google::protobuf;

// Every path below a key repeats it, so its length bounds the source map's size.
constexpr size_t kLongestKey = 255;

bool is_sound_key(const std::string& key) {
  return !key.empty() && key.size() <= kLongestKey &&
         std::ranges::none_of(key, [](unsigned char c) { return c < ' ' || c == '\x7F'; });
}

std::string spelling(const Entry& entry) {
  const std::string key(trim(entry.key));
  return is_sound_key(key) ? key : quote(key);
}

Strings names_of(const Keys& keys) {
  Strings names;
  for (const Key& key : keys) {
    if (std::ranges::find(names, key.name) == names.end()) names.push_back(key.name);
  }
  return names;
}

const Key* find_key(const Keys& keys, std::string_view name) {
  if (const auto exact = std::ranges::find(keys, name, &Key::name); exact != keys.end()) return &*exact;
  const auto found = std::ranges::find(keys, fold(name), [](const Key& key) { return fold(key.name); });
  return found == keys.end() ? nullptr : &*found;
}

}  // namespace

const Entry* find_entry(const Node& mapping, std::string_view name) {
  const auto found = std::ranges::find(mapping.entries, fold(name), [](const Entry& entry) { return fold(entry.key); });
  return found == mapping.entries.end() ? nullptr : &*found;
}

std::string describe(const Node& node) {
  return node.kind == Node::Kind::kList ? "a list" : node.kind == Node::Kind::kMapping ? "a mapping" : quote(node.text);
}

void Binder::bind_message(const Node& node, pb::Message& message, const Place& place) {
  Keys keys;
  add_keys(keys, *message.GetDescriptor(), place.path, [&]() -> pb::Message& { return message; });
  bind_mapping(node, keys, place);
}

void Binder::add_keys(Keys& keys, const pb::Descriptor& type, const std::string& path,
                      const std::function<pb::Message&()>& message) {
  for (int i = 0; i < type.field_count(); ++i) {
    const Field& field = *type.field(i);
    keys.push_back({field.json_name(), path.empty() ? field.json_name() : path + "." + field.json_name(),
                    [this, message, &field](const Node& value, const Place& place) {
                      bind_field(value, message(), field, place);
                    }});
  }
}

void Binder::bind_mapping(const Node& node, const Keys& keys, const Place& place) {
  if (!expect_mapping(node, place)) return;
  std::vector<const Entry*> unknown;
  for (const Entry& entry : node.entries) {
    if (const Key* key = find_key(keys, entry.key)) {
      bind_entry(entry, *key, place);
    } else {
      unknown.push_back(&entry);
    }
  }
  // Last, so that a guess never takes the place of a key that is spelled right.
  for (const Entry* entry : unknown) bind_unknown(*entry, keys, place);
}

void Binder::for_each_item(const Node& node, const Place& place,
                           const std::function<void(const Node&, const Place&)>& bind) {
  int bound = 0;
  const auto bind_item = [&](const Node& item, const std::string& field, int line) {
    const Place item_place{fmt::format("{}[{}]", place.path, bound++), field, line};
    sources_.record(item_place);
    bind(item, item_place);
  };
  if (node.kind != Node::Kind::kList) return bind_item(node, place.field, place.line);
  for (size_t i = 0; i < node.items.size(); ++i) {
    const Node& item = *node.items[i];
    if (item.kind != Node::Kind::kNull) bind_item(item, fmt::format("{}[{}]", place.field, i), item.line);
  }
}

void Binder::bind_entry(const Entry& entry, const Key& key, const Place& parent) {
  Place place = parent.child(key.name, spelling(entry), entry.line);
  place.path = key.path;
  if (claim(entry, place) && entry.value->kind != Node::Kind::kNull) key.bind(*entry.value, place);
}

void Binder::bind_unknown(const Entry& entry, const Keys& keys, const Place& parent) {
  const Place place = parent.child("", spelling(entry), entry.line);
  if (!sources_.wants_advice()) return sources_.complain(place, "unknown key");
  const Strings names = names_of(keys);
  if (const std::optional<std::string> likely = closest(fold(entry.key), names)) {
    sources_.complain(place, fmt::format("unknown key; did you mean \"{}\"?", *likely));
    // Reading on as if it were spelled right finds the faults inside it, and spares those of its absence.
    const Key& key = *find_key(keys, *likely);
    if (sources_.find(key.path) != nullptr) return;
    if (entry.value->items.empty() && entry.value->entries.empty()) sources_.give_up_on(key.path);
    return bind_entry(entry, key, parent);
  }
  const Strings homes = homes_(fold(entry.key));
  sources_.complain(place, homes.empty() ? "unknown key; the keys here are " + join(names, ", ")
                                         : "unknown key here; it belongs in " + join(homes, " or "));
}

void Binder::bind_field(const Node& node, pb::Message& message, const Field& field, const Place& place) {
  if (const pb::OneofDescriptor* choice = field.real_containing_oneof()) {
    if (const Field* chosen = message.GetReflection()->GetOneofFieldDescriptor(message, choice)) {
      return sources_.fail(place, fmt::format("cannot be given together with {}; keep one", chosen->json_name()));
    }
  }
  if (field.is_map()) return bind_map(node, message, field, place);
  if (!field.is_repeated()) return bind_value(node, message, field, place);
  for_each_item(node, place, [&](const Node& item, const Place& at) { bind_value(item, message, field, at); });
}

void Binder::bind_map(const Node& node, pb::Message& message, const Field& field, const Place& place) {
  if (!expect_mapping(node, place)) return;
  for (const Entry& entry : node.entries) {
    const std::string key(trim(entry.key));
    Place entry_place = place.child("", spelling(entry), entry.line);
    if (!is_sound_key(key)) {
      sources_.complain(entry_place, fmt::format("a key must be 1 to {} printable characters", kLongestKey));
      continue;
    }
    entry_place.path = fmt::format("{}[{}]", place.path, key);
    if (!claim(entry, entry_place)) continue;
    pb::Message& pair = *message.GetReflection()->AddMessage(&message, &field);
    store_scalar(key, pair, *field.message_type()->map_key());
    if (entry.value->kind != Node::Kind::kNull)
      bind_value(*entry.value, pair, *field.message_type()->map_value(), entry_place);
  }
}

void Binder::bind_value(const Node& node, pb::Message& message, const Field& field, const Place& place) {
  const pb::Reflection& reflection = *message.GetReflection();
  if (!is_scalar(field)) {
    auto* inner =
        field.is_repeated() ? reflection.AddMessage(&message, &field) : reflection.MutableMessage(&message, &field);
    return bind_message(node, *inner, place);
  }
  if (node.kind != Node::Kind::kScalar) {
    sources_.fail(place, fmt::format("must be a single value, not {}", describe(node)));
    // Keeps the later items at the indices that were recorded for them.
    if (field.is_repeated() && field.cpp_type() == Field::CPPTYPE_STRING) store_scalar("", message, field);
    return;
  }
  try {
    store_scalar(node.text, message, field);
  } catch (const Error& error) {
    sources_.fail(place, error.what());
  }
}

bool Binder::expect_mapping(const Node& node, const Place& place) {
  if (node.kind == Node::Kind::kMapping) return true;
  sources_.fail(place, fmt::format("must be a mapping of keys to values, not {}", describe(node)));
  return false;
}

bool Binder::claim(const Entry& entry, const Place& place) {
  const Place* earlier = sources_.find(place.path);
  if (earlier == nullptr) {
    sources_.record(place);
  } else if (!entry.merged) {
    sources_.complain(place, fmt::format("is given twice; the first is {} on line {}", earlier->field, earlier->line));
  }
  return earlier == nullptr;
}

}  // namespace hostler
