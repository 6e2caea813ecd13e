#include "formats/blueprint/outline.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <map>

#include "formats/binder.h"
#include "formats/blueprint/yaml_values.h"

namespace hostler::blueprint {
namespace {

using Bind = std::function<void(const Node&, const Place&)>;
using Bindings = std::vector<std::pair<std::string, Bind>>;

Strings homes_of(const std::string& folded) {
  if (folded == "settings" || folded == "use" || folded == "source" || folded == "id") return {"a module"};
  if (folded == "modules") return {"an entry of deployment_groups"};
  return {};
}

class OutlineReader {
 public:
  OutlineReader(const std::string& file, Account& account)
      : file_(std::make_shared<const std::string>(file)), account_(account), binder_(account.sources(), homes_of) {}

  Outline blueprint(const Node& root) {
    Word url;
    Word version;
    const Place top = top_of(root, "#blueprint");
    mapping(root, top,
            {{"blueprint_name", word(outline_.name)},
             {"vars", formula(outline_.vars, "vars")},
             {"deployment_groups", each([&](const Node& node, const Place& place) { group(node, place); })},
             {"validators", each([&](const Node& node, const Place& place) { validator(node, place); })},
             {"validation_level", [&](const Node& node, const Place& place) { level(node, place); }},
             {"terraform_backend_defaults", backend(outline_.backend)},
             {"terraform_providers", idle("hostler runs no Terraform")},
             {"toolkit_modules_url", word(url)},
             {"toolkit_modules_version", word(version)},
             {"ghpc_version", idle("hostler is not gcluster")}});
    if (require(outline_.name, top, "blueprint_name")) check_label_value(outline_.name, account_);
    if (outline_.groups.empty()) missing(top, "deployment_groups");
    outline_.pinned = !url.text.empty() || !version.text.empty();
    if (outline_.pinned && require(url, top, "toolkit_modules_url") &&
        require(version, top, "toolkit_modules_version")) {
      for (const Word* pin : {&url, &version}) account_.without_effect(pin->place, "hostler reads the modules itself");
    }
    return std::move(outline_);
  }

  Outline deployment(const Node& root) {
    if (find_entry(root, "blueprint_name") != nullptr) {
      throw Error(ErrorKind::kInvalid, *file_ + ": this is a blueprint, and -d takes a deployment file",
                  "The order is: -d DEPLOYMENT_FILE BLUEPRINT");
    }
    mapping(root, top_of(root, "#deployment"),
            {{"vars", formula(outline_.vars, "vars")}, {"terraform_backend_defaults", backend(outline_.backend)}});
    return std::move(outline_);
  }

 private:
  // The "#" keeps these paths apart from the model's.
  Place top_of(const Node& root, const std::string& path) {
    Place top{.path = path, .line = root.line, .file = *file_};
    account_.sources().record(top);
    return top;
  }

  void mapping(const Node& node, const Place& place, const Bindings& bindings) {
    Keys keys;
    for (const auto& [name, bind] : bindings) keys.push_back({name, place.path + "." + name, bind});
    binder_.bind_mapping(node, keys, place);
  }

  Bind each(const Bind& bind) {
    return [this, bind](const Node& node, const Place& place) { binder_.for_each_item(node, place, bind); };
  }

  Bind word(Word& target) {
    return [this, &target](const Node& node, const Place& place) {
      if (node.kind != Node::Kind::kScalar)
        return account_.sources().fail(place, "must be text, not " + hostler::describe(node));
      if (node.text.find("$(") != std::string::npos) return account_.sources().fail(place, "cannot hold an expression");
      target = {std::string(trim(node.text)), place};
    };
  }

  Bind words(std::vector<Word>& target) {
    return each([this, &target](const Node& node, const Place& place) {
      Word one;
      word(one)(node, place);
      if (!one.text.empty()) target.push_back(one);
    });
  }

  Bind formula(Formula& target, const std::string& field = "") {
    return [this, &target, field](const Node& node, const Place& place) {
      if (node.kind != Node::Kind::kMapping) {
        return account_.sources().fail(place, "must be a mapping of keys to values, not " + hostler::describe(node));
      }
      target = read_formula(node, {file_, place.line}, field.empty() ? place.field : field, account_);
    };
  }

  Bind idle(const std::string& why) {
    return [this, why](const Node&, const Place& place) { account_.without_effect(place, why); };
  }

  Bind backend(Backend& target) {
    return [this, &target](const Node& node, const Place& place) {
      target.type.place = place;
      mapping(node, place, {{"type", word(target.type)}, {"configuration", formula(target.configuration)}});
    };
  }

  void missing(const Place& parent, const std::string& key) {
    account_.sources().report({parent.path + "." + key, "is required"});
  }

  bool require(const Word& given, const Place& parent, const std::string& key) {
    if (given.text.empty()) missing(parent, key);
    return !given.text.empty();
  }

  bool is_first(std::map<std::string, int>& lines, const Word& name) {
    const auto [first, is_new] = lines.emplace(name.text, name.place.line);
    if (!is_new) account_.refuse(name.place, fmt::format("{} is taken, on line {}", quote(name.text), first->second));
    return is_new;
  }

  void level(const Node& node, const Place& place) {
    try {
      outline_.validation_level = parse_validation_level(node.text);
    } catch (const Error& error) {
      account_.refuse(place, error.what());
    }
  }

  void group(const Node& node, const Place& place) {
    static const RE2 kName(R"(\w([\w-]*\w)?)");
    Word name{.place = place};
    Backend own;
    bool has_modules = false;
    mapping(node, place,
            {{"group", word(name)},
             {"modules", each([&](const Node& item, const Place& at) {
                has_modules = true;
                module(item, at);
              })},
             {"terraform_backend", backend(own)},
             {"terraform_providers", idle("hostler runs no Terraform")}});
    if (require(name, place, "group") && is_first(group_lines_, name) && !RE2::FullMatch(name.text, kName)) {
      account_.refuse(name.place, R"(must be letters, digits and "_", with "-" only inside)");
    }
    if (!has_modules) missing(place, "modules");
    outline_.groups.push_back(name);
    outline_.group_backends.push_back(std::move(own));
  }

  void module(const Node& node, const Place& place) {
    static const RE2 kId(R"([A-Za-z_][\w-]{0,99})");
    ModuleEntry entry{.group = outline_.groups.size()};
    // Messages call a module by its id.
    const Entry* id = find_entry(node, "id");
    Place named = place;
    if (id != nullptr && RE2::FullMatch(id->value->text, kId)) named.field = id->value->text;
    account_.sources().record(named);
    mapping(node, named,
            {{"id", word(entry.id)},
             {"source", word(entry.source)},
             {"kind", word(entry.kind)},
             {"use", words(entry.use)},
             {"settings", formula(entry.settings, named.field)},
             {"outputs", each([&](const Node& item, const Place& at) { output(item, at, entry); })},
             {"required_apis", idle("the key is obsolete")},
             {"wrapsettingswith", idle("the key is obsolete")}});
    require(entry.source, named, "source");
    if (!require(entry.id, named, "id") || !is_first(module_lines_, entry.id)) return;
    if (entry.id.text == kVariables)
      return account_.refuse(entry.id.place, "\"vars\" is kept for the variables; choose another id");
    if (!RE2::FullMatch(entry.id.text, kId)) {
      account_.refuse(entry.id.place,
                      R"(must be up to 100 letters, digits, "_" and "-", and start with a letter or "_")");
    }
    entry.id.place.field = named.field;
    outline_.modules.push_back(std::move(entry));
  }

  void output(const Node& node, const Place& place, ModuleEntry& entry) {
    Word name;
    if (node.kind == Node::Kind::kMapping) {
      // The entry is accounted for as a whole.
      const Bind part = [](const Node&, const Place&) {};
      mapping(node, place, {{"name", word(name)}, {"description", part}, {"sensitive", part}});
      require(name, place, "name");
    } else {
      word(name)(node, place);
    }
    if (!name.text.empty()) entry.outputs.push_back(name);
  }

  void validator(const Node& node, const Place& place) {
    Validator entry;
    const Bind skip = [&](const Node& value, const Place& at) {
      try {
        entry.skip = plain_value(value, {}).flag();
      } catch (const Error& error) {
        account_.refuse(at, error.what());
      }
    };
    mapping(node, place, {{"validator", word(entry.name)}, {"inputs", formula(entry.inputs)}, {"skip", skip}});
    if (require(entry.name, place, "validator")) outline_.validators.push_back(std::move(entry));
  }

  std::shared_ptr<const std::string> file_;
  Account& account_;
  Binder binder_;
  Outline outline_;
  std::map<std::string, int> group_lines_;
  std::map<std::string, int> module_lines_;
};

}  // namespace

Outline read_outline(const Node& root, const std::string& file, Account& account) {
  return OutlineReader(file, account).blueprint(root);
}

Outline read_deployment_outline(const Node& root, const std::string& file, Account& account) {
  return OutlineReader(file, account).deployment(root);
}

bool check_label_value(const Word& word, Account& account) {
  static const RE2 kLabelValue("[a-z0-9_-]{1,63}");
  if (RE2::FullMatch(word.text, kLabelValue)) return true;
  account.refuse(word.place, quote(word.text) + R"( must be 1 to 63 lower-case letters, digits, "_" and "-")");
  return false;
}

}  // namespace hostler::blueprint
