#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/text.h"
#include "formats/blueprint/setting.h"
#include "formats/blueprint/value.h"

// Between the blueprint language and the readers of its modules.
namespace hostler::blueprint {

class Account;
// The cluster so far, which the readers share.
struct Draft;

// What holds for the whole blueprint.
struct Deployment {
  std::string name;
  // Never empty: "local" unless a flag says otherwise.
  std::string provider;
  // After the deployment file and --vars.
  Object vars;
  // The blueprint's.
  fs::path folder;
  Account& account;

  // Null if there is no such variable. Reading it counts as a use.
  Setting variable(const std::string& variable_name) const;
  void note(const std::string& text) const;
  // A fault of the blueprint as a whole.
  void refuse(const std::string& message) const;
  // The content of the file that a setting names, relative to the blueprint. A failure is reported at the setting.
  std::optional<std::string> read_file(const Setting& path) const;
};

struct ModuleKind;

// One entry of a group's `modules`, with its inputs worked out. It may be copied and kept.
struct Module {
  std::string id;
  std::string group;
  const ModuleKind* kind;
  Place place;
  // One for each of the kind's inputs.
  std::map<std::string, Setting> inputs;
  Account* account;

  // Asking for an input that the kind does not declare is a bug, and throws.
  const Setting& operator[](const std::string& input) const;
  // For the module and all of its settings.
  void without_effect(const std::string& why) const;
  void unsupported(const std::string& why) const;
  void refuse(const std::string& message) const;
  // Says that a part of the model is this module's: its faults point here, and it belongs to the module's group.
  void makes(const std::string& model_path) const;
};

struct ModuleKind {
  // Today's path, such as "modules/network/vpc". Other paths that end in the same name mean it too.
  std::string source;
  Strings inputs;
  // The inputs that gather every `use` entry's output. They are among `inputs`, or are added to them.
  Strings list_inputs;
  // The input that defaults to the module's id, if there is one.
  std::string id_input;
  Strings outputs;
  // Some other module has to refer to it.
  bool must_be_used = false;
  bool packer = false;
  // Called once, after the readers of all that it refers to, and otherwise in the file's order.
  // Returns the outputs; one that is missing is null. An Error that it throws is reported at the module.
  Object (*read)(const Module& module, Draft& draft) = nullptr;
};

const std::vector<ModuleKind>& module_kinds();

}  // namespace hostler::blueprint
