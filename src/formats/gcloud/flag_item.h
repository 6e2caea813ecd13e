#pragma once

#include <google/protobuf/message.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "formats/document.h"
#include "formats/source_map.h"

namespace hostler::gcloud {

[[noreturn]] void refuse(const std::string& label, const std::string& message);

// What `read` returns. Its error is thrown with the label before it.
template <typename Read>
auto labelled(const std::string& label, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    refuse(label, error.what());
  }
}

// A message of the spec that a flag fills, and where it is.
struct Target {
  google::protobuf::Message& message;
  std::string path;
  SourceMap& sources;

  Target within(google::protobuf::Message& part, const std::string& field) const {
    return {part, path + "." + field, sources};
  }
};

// The keys of one value of a flag, under any spelling. Each is taken once, and one that nothing takes is a fault.
class FlagItem {
 public:
  // The label opens its messages. With an id it becomes LABEL[ID].
  FlagItem(const NodePtr& value, std::string label);

  const std::string& label() const { return label_; }
  std::string label(std::string_view key) const;
  bool has(std::string_view key) const;
  // Empty if it is absent.
  std::string text(std::string_view key) const;

  void set(const std::string& key, std::string text);
  void set_default(const std::string& key, std::string text);
  void rename(std::string_view older, const std::string& key);
  void require(std::initializer_list<std::string_view> keys) const;
  void forbid(std::string_view key, const std::string& reason) const;

  // Null if it is absent.
  NodePtr take(const std::string& key);
  std::string take_text(const std::string& key);
  std::optional<FlagItem> take_item(const std::string& key);
  // A list or a map replaces the field's. `field` is its JSON name, if that is not the key.
  void store(const std::string& key, const Target& target, const std::string& field = {});
  // Stores each key that is left in the field of its name, and finishes.
  void store_rest(const Target& target);
  void finish() const;

 private:
  std::vector<Entry>::const_iterator find(std::string_view key) const;

  std::string label_;
  std::vector<Entry> entries_;
  // All that were asked for, for advice.
  Strings known_;
};

}  // namespace hostler::gcloud
