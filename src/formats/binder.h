#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <string>
#include <vector>

#include "base/text.h"
#include "formats/document.h"
#include "formats/source_map.h"

namespace hostler {

// A key that a mapping may have.
struct Key {
  std::string name;
  // In the model.
  std::string path;
  // Never called for a null value.
  std::function<void(const Node& value, const Place& place)> bind;
};

using Keys = std::vector<Key>;

// Fills messages from a document by reflection. Positions and faults go to the source map, and binding goes on.
class Binder {
 public:
  // The places in the file where a key of this folded name is at home, for advice.
  using Homes = std::function<Strings(const std::string& folded)>;

  Binder(SourceMap& sources, Homes homes) : sources_(sources), homes_(std::move(homes)) {}

  void bind_message(const Node& node, google::protobuf::Message& message, const Place& place);

  // For a format in which one mapping fills several messages. Of two keys with one name the first counts.
  void bind_mapping(const Node& node, const Keys& keys, const Place& place);
  // Adds a key for each field of the message at `path`. `message` is called only when one of them is given.
  void add_keys(Keys& keys, const google::protobuf::Descriptor& type, const std::string& path,
                const std::function<google::protobuf::Message&()>& message);
  // Calls `bind` for each item but the null ones. A lone value is a list of one.
  void for_each_item(const Node& node, const Place& place, const std::function<void(const Node&, const Place&)>& bind);

 private:
  using Field = google::protobuf::FieldDescriptor;

  void bind_entry(const Entry& entry, const Key& key, const Place& parent);
  void bind_unknown(const Entry& entry, const Keys& keys, const Place& parent);
  void bind_field(const Node& node, google::protobuf::Message& message, const Field& field, const Place& place);
  void bind_map(const Node& node, google::protobuf::Message& message, const Field& field, const Place& place);
  void bind_value(const Node& node, google::protobuf::Message& message, const Field& field, const Place& place);
  bool expect_mapping(const Node& node, const Place& place);
  // Records the place, unless an earlier entry has it.
  bool claim(const Entry& entry, const Place& place);

  SourceMap& sources_;
  Homes homes_;
};

// The mapping's value under any spelling of the name, if it has one.
const Entry* find_entry(const Node& mapping, std::string_view name);

// "a list", "a mapping", or a scalar in quotes.
std::string describe(const Node& node);

}  // namespace hostler
