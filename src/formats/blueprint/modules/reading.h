#pragma once

#include <google/protobuf/map.h>
#include <google/protobuf/repeated_field.h>

#include <string>
#include <string_view>

#include "formats/blueprint/modules/draft.h"

// What the readers of all families share.
namespace hostler::blueprint {

using TextList = google::protobuf::RepeatedPtrField<std::string>;
using TextMap = google::protobuf::Map<std::string, std::string>;

inline constexpr const char* kComputeApi = "https://www.googleapis.com/compute/v1/";

inline Strings words(std::string_view text) { return split_nonempty(text, ' '); }

// Refuses a setting that is not given.
Setting required(const Setting& setting);
// Within 32 bits, as the model's counts are.
int small_integer(const Setting& setting, int fallback = 0);
// Refuses any other text, and then gives the first choice, which is also the default.
std::string choice(const Setting& setting, const Strings& choices);
void read_texts(const Setting& setting, TextList& list);
void read_text_map(const Setting& setting, TextMap& map);
// Its values may be known only after creation.
void read_metadata(const Setting& setting, TextMap& metadata);
// Only a module's own: the deployment's are the cluster's.
void read_labels(const Module& module, const Draft& draft, TextMap& labels);
// An instance_image as a full name.
std::string read_image(const Setting& image, const std::string& fallback);

// For an input that only earlier releases of a module take, and that is read as they did.
Setting retired(const Setting& setting, const Draft& draft, const std::string& successor);
// Marks several inputs that mean nothing to hostler on any provider.
void without_effect(const Module& module, std::string_view inputs, const std::string& why);
void unsupported(const Module& module, std::string_view inputs, const std::string& why);

std::string project_of(const Module& module, const Draft& draft);
// The deployment's name with hyphens for underscores, which default names start with.
std::string name_stem(const Module& module, const Draft& draft);

// Text as an id of the model: lower-case letters, digits and hyphens.
std::string as_label(std::string_view text);

template <typename Resource>
std::string free_id(std::string_view wish, const google::protobuf::Map<std::string, Resource>& taken) {
  const std::string stem = as_label(wish);
  std::string id = stem;
  for (int n = 2; taken.count(id) > 0; ++n) id = stem + "-" + std::to_string(n);
  return id;
}

}  // namespace hostler::blueprint
