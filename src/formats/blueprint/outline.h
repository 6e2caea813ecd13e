#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/blueprint/flags.h"
#include "formats/blueprint/formula.h"

// A blueprint's structure, checked but not worked out.
namespace hostler::blueprint {

// Text in which no expression is allowed.
struct Word {
  std::string text;
  Place place;
};

struct ModuleEntry {
  Word id;
  Word source;
  Word kind;
  size_t group = 0;
  std::vector<Word> use;
  Formula settings;
  std::vector<Word> outputs;
};

struct Backend {
  Word type;
  Formula configuration;
};

struct Validator {
  Word name;
  bool skip = false;
  Formula inputs;
};

// A deployment file has only the variables and a backend.
struct Outline {
  Word name;
  Formula vars;
  Backend backend;
  std::vector<Backend> group_backends;
  std::vector<Word> groups;
  std::vector<ModuleEntry> modules;
  std::vector<Validator> validators;
  std::optional<ValidationLevel> validation_level;
  // The modules are those of a stated release of the Toolkit.
  bool pinned = false;
};

Outline read_outline(const Node& root, const std::string& file, Account& account);
Outline read_deployment_outline(const Node& root, const std::string& file, Account& account);

// Reports what is not 1 to 63 lower-case letters, digits, "_" and "-".
bool check_label_value(const Word& word, Account& account);

}  // namespace hostler::blueprint
