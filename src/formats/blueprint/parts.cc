#include "formats/blueprint/parts.h"

#include <fmt/core.h>

#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace hostler::blueprint {
namespace {

namespace pb = google::protobuf;

// A message of the model, or an item of a list or a map of messages.
struct Address {
  std::vector<const pb::FieldDescriptor*> parents;
  const pb::FieldDescriptor* field = nullptr;
  std::string key;
};

Address parse(const std::string& path) {
  const size_t bracket = path.find('[');
  Address address;
  if (bracket != std::string::npos) address.key = path.substr(bracket + 1, path.size() - bracket - 2);
  const pb::Descriptor* type = model::Cluster::descriptor();
  for (const std::string& name : split(path.substr(0, bracket), '.')) {
    const bool can_descend = address.field == nullptr || !address.field->is_repeated();
    if (address.field != nullptr) address.parents.push_back(address.field);
    address.field = can_descend ? type->FindFieldByCamelcaseName(name) : nullptr;
    type = address.field == nullptr ? nullptr : address.field->message_type();
    if (type == nullptr) throw Error(ErrorKind::kInvalid, quote(path) + " is no part of a cluster");
  }
  return address;
}

const pb::Message& parent_of(const pb::Message& cluster, const Address& address) {
  const pb::Message* message = &cluster;
  for (const pb::FieldDescriptor* field : address.parents)
    message = &message->GetReflection()->GetMessage(*message, field);
  return *message;
}

// A map's key, or an item's id: the first field of either.
std::string key_of(const pb::Message& parent, const Address& address, int index) {
  const pb::Message& item = parent.GetReflection()->GetRepeatedMessage(parent, address.field, index);
  const pb::FieldDescriptor* first = item.GetDescriptor()->field(0);
  const bool is_text = first->cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING && !first->is_repeated();
  return is_text ? item.GetReflection()->GetString(item, first) : std::to_string(index);
}

// For a field that is no list, 0 if it is set.
std::optional<int> find(const pb::Message& parent, const Address& address) {
  const pb::Reflection& reflection = *parent.GetReflection();
  if (!address.field->is_repeated())
    return reflection.HasField(parent, address.field) ? std::optional(0) : std::nullopt;
  for (int i = 0; i < reflection.FieldSize(parent, address.field); ++i) {
    if (key_of(parent, address, i) == address.key) return i;
  }
  return std::nullopt;
}

}  // namespace

std::string lasting_path(const model::Cluster& cluster, const std::string& path) {
  const Address address = parse(path);
  const pb::Message& parent = parent_of(cluster, address);
  const std::optional<int64_t> index = parse_int(address.key);
  const bool is_item = address.field->is_repeated() && !address.field->is_map() && index;
  if (!is_item || *index >= parent.GetReflection()->FieldSize(parent, address.field)) return path;
  return fmt::format("{}[{}]", path.substr(0, path.find('[')), key_of(parent, address, static_cast<int>(*index)));
}

bool has_part(const model::Cluster& cluster, const std::string& path) {
  const Address address = parse(path);
  return find(parent_of(cluster, address), address).has_value();
}

void copy_part(const model::Cluster& from, model::Cluster& to, const std::string& path) {
  const Address address = parse(path);
  const pb::FieldDescriptor* field = address.field;
  const pb::Message& source = parent_of(from, address);
  const std::optional<int> wanted = find(source, address);
  const std::optional<int> present = find(parent_of(to, address), address);
  if (!wanted && !present) return;

  pb::Message* target = &to;
  for (const pb::FieldDescriptor* parent : address.parents)
    target = target->GetReflection()->MutableMessage(target, parent);
  const pb::Reflection& reflection = *target->GetReflection();
  if (!field->is_repeated()) {
    if (!wanted) return reflection.ClearField(target, field);
    reflection.MutableMessage(target, field)->CopyFrom(reflection.GetMessage(source, field));
  } else if (wanted) {
    pb::Message* item =
        present ? reflection.MutableRepeatedMessage(target, field, *present) : reflection.AddMessage(target, field);
    item->CopyFrom(reflection.GetRepeatedMessage(source, field, *wanted));
  } else {
    for (int i = *present + 1; i < reflection.FieldSize(*target, field); ++i)
      reflection.SwapElements(target, field, i - 1, i);
    reflection.RemoveLast(target, field);
  }
}

}  // namespace hostler::blueprint
