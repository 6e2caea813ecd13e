#include "formats/blueprint/modules/reading.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>

namespace hostler::blueprint {

Setting required(const Setting& setting) {
  if (!setting) setting.refuse("is required; set it, or `use` a module that has it as an output");
  return setting;
}

int small_integer(const Setting& setting, int fallback) {
  const int64_t number = setting.integer(fallback);
  if (number >= INT_MIN && number <= INT_MAX) return static_cast<int>(number);
  setting.refuse(fmt::format("{} is too large", number));
  return fallback;
}

std::string choice(const Setting& setting, const Strings& choices) {
  const std::string text = setting.text(choices.front());
  const auto found = std::ranges::find(choices, lower(trim(text)), lower);
  if (found != choices.end()) return *found;
  setting.refuse(fmt::format("must be one of {}, not {}", join(choices, ", "), quote(text)));
  return choices.front();
}

void read_texts(const Setting& setting, TextList& list) {
  for (std::string& text : setting.texts()) list.Add(std::move(text));
}

void read_text_map(const Setting& setting, TextMap& map) {
  for (const auto& [key, text] : setting.text_map()) map[key] = text;
}

void read_metadata(const Setting& setting, TextMap& metadata) {
  for (const std::string& key : setting.keys()) {
    const Setting value = setting[key];
    if (holds_script(value)) {
      value.unsupported("a module's script cannot run from metadata; give it as the machine's start-up script");
    } else if (value) {
      metadata[key] = value.script();
    }
  }
}

void read_labels(const Module& module, const Draft& draft, TextMap& labels) {
  const Value common = draft.deployment.variable("labels").peek();
  for (const auto& [key, text] : draft.cloud_only(module["labels"], "labels").text_map()) {
    if (common[key] != module["labels"].peek()[key]) labels[key] = text;
  }
}

std::string read_image(const Setting& image, const std::string& fallback) {
  if (!image) return fallback;
  const std::string project = image["project"].text();
  const std::string family = image["family"].text();
  const std::string name = image["name"].text();
  if (project.empty() || family.empty() == name.empty()) image.refuse("needs a project, and either a family or a name");
  return fmt::format("projects/{}/global/images/{}", project, family.empty() ? name : "family/" + family);
}

Setting retired(const Setting& setting, const Draft& draft, const std::string& successor) {
  if (setting) {
    draft.deployment.note(fmt::format("{} is read as earlier releases of Cluster Toolkit did; today's has {} instead",
                                      split(setting.place().field, '.').back(), successor));
  }
  return setting;
}

void without_effect(const Module& module, std::string_view inputs, const std::string& why) {
  for (const std::string& input : words(inputs)) module[input].without_effect(why);
}

void unsupported(const Module& module, std::string_view inputs, const std::string& why) {
  for (const std::string& input : words(inputs)) {
    const Setting& setting = module[input];
    const Value& value = setting.peek();
    // Written out as off or empty, it asks for nothing.
    if (value == Value(false) || value == Value("") || value == Value(List()) || value == Value(Object())) {
      setting.value();
    } else {
      setting.unsupported(why);
    }
  }
}

std::string project_of(const Module& module, const Draft& draft) {
  const Setting& project = module["project_id"];
  return project ? project.text() : required(draft.deployment.variable("project_id")).text();
}

std::string name_stem(const Module& module, const Draft& draft) {
  return replace_all(module["deployment_name"].text(draft.deployment.name), "_", "-");
}

std::string as_label(std::string_view text) {
  constexpr size_t kLongest = 55;
  std::string label = lower(text.substr(0, kLongest));
  std::ranges::replace_if(label, [](char c) { return !absl::ascii_isalnum(c); }, '-');
  label = join(split_nonempty(label, '-'), "-");
  return !label.empty() && absl::ascii_isalpha(label.front()) ? label : "x" + label;
}

}  // namespace hostler::blueprint
