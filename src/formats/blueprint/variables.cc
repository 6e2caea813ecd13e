#include "formats/blueprint/variables.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/user.h"
#include "formats/blueprint/order.h"
#include "formats/tree_builder.h"
#include "spec/defaults.h"

namespace hostler::blueprint {
namespace {

using State = Outcome::State;

Origin flag_origin(const std::string& flag) { return {std::make_shared<const std::string>(flag)}; }

bool is_blank(const Formula& formula) { return formula.kind == Formula::Kind::kConstant && formula.constant.is_null(); }

std::string region_of_zone(const std::string& zone) { return zone.substr(0, zone.rfind('-')); }

class Variables {
 public:
  Variables(const Outline& blueprint, const Overrides& overrides, Scope& scope, Account& account)
      : blueprint_(blueprint), overrides_(overrides), scope_(scope), account_(account) {}

  void overlay(const Formula& mapping) {
    static const RE2 kName(R"([A-Za-z_][\w-]*)");
    for (size_t i = 0; i < mapping.keys.size(); ++i) {
      const std::string& name = mapping.keys[i];
      const Formula& formula = mapping.parts[i];
      if (!RE2::FullMatch(name, kName)) {
        account_.refuse(
            formula.place(),
            R"(a variable's name is letters, digits, "_" and "-"; to change a part of a variable, give all of it)");
        continue;
      }
      if (const auto old = formulas_.find(name); old != formulas_.end() && !is_blank(old->second))
        replaced_.insert(name);
      formulas_[name] = formula;
      places_[name] = place_of(formula.origin, formula.field);
    }
  }

  std::map<std::string, Place> work_out() {
    apply_overrides();
    if (account_.options().provider == kLocalProvider) fill_blanks();
    if (!formulas_.contains("deployment_name")) {
      account_.refuse({.field = "vars.deployment_name", .line = std::max(1, blueprint_.vars.origin.line)},
                      "is required; add it, give a deployment file with -d, or pass --vars deployment_name=NAME");
      scope_.set_variable("deployment_name", {});
    }
    if (!formulas_.contains("labels") || is_blank(formulas_["labels"])) set("labels", Object(), blueprint_.vars.origin);

    std::vector<Dependent> all;
    std::map<std::string, size_t> indices;
    for (const auto& [name, formula] : formulas_) {
      indices[name] = all.size();
      all.push_back({"vars." + name});
      scope_.set_variable(name, {});
    }
    for (const auto& [name, formula] : formulas_) all[indices[name]].needs = needs_of(name, indices);
    for (const size_t index : dependency_order(all, account_)) {
      const std::string name = all[index].name.substr(kVariables.size() + 1);
      scope_.set_variable(name, outcome_of(name));
    }
    return places_;
  }

 private:
  void set(const std::string& name, const Value& value, const Origin& origin) {
    formulas_[name] = {.origin = origin, .field = "vars." + name, .constant = value};
  }

  bool blank(const std::string& name) const { return formulas_.contains(name) && is_blank(formulas_.at(name)); }

  // Empty unless the variable is plain text.
  std::string constant(const std::string& name) const {
    const auto found = formulas_.find(name);
    const bool known = found != formulas_.end() && found->second.kind == Formula::Kind::kConstant &&
                       found->second.constant.is(Value::Type::kString);
    return known ? found->second.constant.text() : "";
  }

  void apply_overrides() {
    if (!overrides_.project.empty()) set("project_id", overrides_.project, flag_origin("--project"));
    if (!overrides_.zone.empty()) {
      set("zone", overrides_.zone, flag_origin("--zone"));
      set("region", region_of_zone(overrides_.zone), flag_origin("--zone"));
    }
    if (!overrides_.name.empty() && (blank("deployment_name") || !formulas_.contains("deployment_name"))) {
      set("deployment_name", overrides_.name, flag_origin("--name"));
    }
  }

  // Only for what says where a cluster runs and what it is called. Any other blank changes what is rehearsed.
  void fill_blanks() {
    Strings filled;
    const auto fill = [&](const std::string& name, const std::string& value) {
      if (!blank(name) && !(formulas_.contains(name) && formulas_[name].constant == Value(""))) return;
      set(name, value, Origin(formulas_[name].origin));
      filled.push_back(fmt::format("{}={}", name, shown(value)));
    };
    fill("project_id", "local-project");
    fill("deployment_name", blueprint_.name.text.empty() ? "local" : blueprint_.name.text);
    fill("region", region_of_zone(constant("zone").empty() ? kDefaultZone : constant("zone")));
    fill("zone", constant("region").empty() ? kDefaultZone : constant("region") + "-a");
    if (!filled.empty()) account_.note("blank variables get stand-ins on provider local: " + join(filled, ", "));
  }

  std::vector<Dependent::Need> needs_of(const std::string& name, const std::map<std::string, size_t>& indices) {
    const Formula& formula = formulas_.at(name);
    std::vector<Dependent::Need> needs;
    if (name == "labels" && indices.contains("deployment_name"))
      needs.push_back({indices.at("deployment_name"), formula.place()});
    for (const Reference& reference : references_of(formula)) {
      if (reference.module != kVariables) {
        account_.refuse(reference.place,
                        fmt::format("a variable can refer only to other variables, as vars.NAME, and not to {}",
                                    quote(reference.module + "." + reference.name)));
        continue;
      }
      scope_.check_variable(reference);
      if (indices.contains(reference.name)) needs.push_back({indices.at(reference.name), reference.place});
    }
    return needs;
  }

  Outcome outcome_of(const std::string& name) {
    const Formula& formula = formulas_.at(name);
    if (is_blank(formula)) {
      account_.refuse(formula.place(), "is blank; " + advice_on_blank(name));
      return {};
    }
    Outcome outcome = scope_.work_out(formula);
    if (name == "labels") return merge_labels(own_labels(), outcome, formula.place(), account_);
    if (name != "deployment_name" || outcome.state == State::kFaulty) return outcome;
    try {
      const Word word{outcome.value.text(), formula.place()};
      return check_label_value(word, account_) ? outcome : Outcome();
    } catch (const Error& error) {
      account_.refuse(formula.place(), error.what());
      return {};
    }
  }

  std::string advice_on_blank(const std::string& name) const {
    if (formulas_.at(name).origin.line == 0)
      return fmt::format(R"(give it a value, or write '{}=""' for empty text)", shown(name));
    return fmt::format("fill it in, {}or pass --vars {}=VALUE",
                       replaced_.contains(name) ? "remove this line to keep the blueprint's value, " : "", shown(name));
  }

  Outcome own_labels() const {
    const Outcome deployment = scope_.variable("deployment_name");
    Object labels{{"ghpc_blueprint", blueprint_.name.text},
                  {"ghpc_deployment", deployment.ready() ? deployment.value.text() : ""}};
    if (overrides_.blueprint.add_creator_label) {
      static const RE2 kNotInALabel("[^a-z0-9_-]");
      std::string creator = lower(caller_login());
      RE2::GlobalReplace(&creator, kNotInALabel, "_");
      labels["ghpc_creator"] = creator;
    }
    return {State::kReady, labels};
  }

  const Outline& blueprint_;
  const Overrides& overrides_;
  Scope& scope_;
  Account& account_;
  std::map<std::string, Formula> formulas_;
  std::map<std::string, Place> places_;
  // Those that had a value before the one that they have now.
  std::set<std::string> replaced_;
};

}  // namespace

std::map<std::string, Place> work_out_variables(const Outline& blueprint, const Outline& deployment,
                                                const Overrides& overrides, Scope& scope, Account& account) {
  Variables variables(blueprint, overrides, scope, account);
  variables.overlay(blueprint.vars);
  variables.overlay(deployment.vars);
  variables.overlay(read_assignments(overrides.blueprint.vars, "--vars", "vars", account));
  return variables.work_out();
}

Formula read_assignments(const Strings& lists, const std::string& flag, const std::string& field, Account& account) {
  Formula mapping{.kind = Formula::Kind::kObject, .origin = flag_origin(flag), .field = field};
  for (const std::string& item : list_items(lists, flag)) {
    const size_t sign = item.find('=');
    if (sign == std::string::npos) {
      throw Error(
          ErrorKind::kInvalid, fmt::format("{}: {} is not NAME=VALUE", flag, quote(item)),
          fmt::format(R"(Commas part the items. Put one that holds commas in double quotes: {} '"zones=[a,b]"')",
                      flag));
    }
    const std::string name(trim(item.substr(0, sign)));
    TreeBuilder builder(flag + " " + shown(name));
    if (clean_prefix(item) < item.size()) builder.refuse(1, "this is not UTF-8 text");
    parse_yaml_events(std::string_view(item).substr(sign + 1), builder);
    mapping.keys.push_back(name);
    mapping.parts.push_back(
        read_formula(builder.root() ? *builder.root() : Node(), mapping.origin, field + "." + shown(name), account));
  }
  return mapping;
}

Outcome merge_labels(const Outcome& base, const Outcome& own, const Place& place, Account& account) {
  if (own.state == State::kFaulty) return own;
  if (!base.ready() || own.value.is_null()) return base;
  try {
    Object labels = base.value.fields();
    for (const auto& [key, label] : own.value.fields()) labels[key] = label;
    return {State::kReady, Value(std::move(labels)).at(own.value.position())};
  } catch (const Error& error) {
    account.refuse(place, error.what());
    return {};
  }
}

}  // namespace hostler::blueprint
