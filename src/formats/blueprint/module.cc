#include "formats/blueprint/module.h"

#include <fmt/core.h>

#include "base/error.h"
#include "formats/blueprint/account.h"
#include "formats/blueprint/local_files.h"

namespace hostler::blueprint {

Setting Deployment::variable(const std::string& variable_name) const {
  const auto found = vars.find(variable_name);
  account.use_variable(variable_name);
  return account.open({.name = variable_name,
                       .place = {.field = "vars." + variable_name, .line = 1},
                       .value = found == vars.end() ? Value() : found->second,
                       .source = found == vars.end() ? Setting::Source::kNone : Setting::Source::kVariable,
                       .exempt = true});
}

void Deployment::note(const std::string& text) const { account.note(text); }

void Deployment::refuse(const std::string& message) const {
  const Place* top = account.sources().find("");
  account.refuse(top == nullptr ? Place{.line = 1} : *top, message);
}

std::optional<std::string> Deployment::read_file(const Setting& path) const {
  if (!path) return std::nullopt;
  try {
    if (folder.empty()) throw Error(ErrorKind::kInvalid, kNoLocalFiles);
    return read_local_file(folder / path.value().known_text());
  } catch (const Error& error) {
    path.refuse(error.what());
    return std::nullopt;
  }
}

const Setting& Module::operator[](const std::string& input) const {
  const auto found = inputs.find(input);
  if (found == inputs.end()) {
    throw Error(ErrorKind::kFailed, fmt::format("the reader of {} does not declare {}", kind->source, quote(input)));
  }
  return found->second;
}

void Module::without_effect(const std::string& why) const {
  account->excuse(id);
  account->without_effect(place, why);
}

void Module::unsupported(const std::string& why) const {
  account->excuse(id);
  account->unsupported(place, why);
}

void Module::refuse(const std::string& message) const { account->refuse(place, message, id); }

void Module::makes(const std::string& model_path) const {
  Place where = place;
  where.path = model_path;
  if (account->sources().find(model_path) == nullptr) account->sources().record(where);
  account->add_part(group, model_path);
}

}  // namespace hostler::blueprint
