#include "formats/blueprint/inputs.h"

#include <fmt/core.h>

#include "formats/blueprint/expression/functions.h"
#include "formats/blueprint/variables.h"

namespace hostler::blueprint {
namespace {

using Source = Setting::Source;
using State = Outcome::State;

// They reach nearly every module, and most have nothing to do with them.
const Strings kEverywhere{"project_id", "deployment_name", "region", "zone", "labels"};

class Wiring {
 public:
  Wiring(const LinkedModule& linked, const Links& links, Scope& scope, Account& account)
      : entry_(*linked.entry),
        kind_(*linked.source.kind),
        passed_over_(linked.passed_over),
        links_(links),
        scope_(scope),
        account_(account),
        faulty_(linked.faulty) {}

  WiredModule wire(const std::string& group) {
    const Strings names = inputs_of(kind_);
    for (const std::string& name : names) {
      inputs_[name] = {entry_.id.text, name, entry_.id.place.child("", name, entry_.id.place.line)};
    }
    take_settings();
    for (const Word& used : entry_.use) take_outputs(used);
    for (const std::string& name : names) take_implicit(inputs_[name]);
    if (faulty_) return std::move(wired_);

    wired_.module = {entry_.id.text, group, &kind_, entry_.id.place, {}, &account_};
    for (const auto& [name, input] : inputs_) {
      scope_.pay_for(input.value, input.place);
      wired_.module->inputs.emplace(name, account_.open(input));
    }
    return std::move(wired_);
  }

 private:
  bool usable(const Outcome& outcome) {
    faulty_ |= outcome.state == State::kFaulty;
    wired_.incomplete |= outcome.state == State::kLeftOut;
    return outcome.ready();
  }

  Outcome list_of(List items, const Origin& origin, const Place& place) {
    try {
      return {State::kReady, Value(std::move(items)).at(origin)};
    } catch (const Unevaluable& error) {
      account_.refuse(place, error.what());
      return {};
    }
  }

  // Of a list, only the items that need something left out go. Nulls keep the others at their indices.
  Outcome work_out(const Formula& formula) {
    if (formula.kind != Formula::Kind::kList) return scope_.work_out(formula);
    List items;
    for (const Formula& item : formula.parts) {
      const Outcome outcome = scope_.work_out(item);
      items.push_back(usable(outcome) ? outcome.value : Value());
    }
    return list_of(std::move(items), formula.origin, formula.place());
  }

  void take_settings() {
    const Formula& settings = entry_.settings;
    for (size_t i = 0; i < settings.keys.size(); ++i) {
      const auto input = inputs_.find(settings.keys[i]);
      const Formula& formula = settings.parts[i];
      if (input == inputs_.end() || passed_over_.contains(&formula)) continue;
      Outcome outcome = work_out(formula);
      if (input->first == "labels" && usable(outcome)) {
        outcome = merge_labels(scope_.variable("labels"), outcome, formula.place(), account_);
      }
      written_.insert(input->first);
      if (!usable(outcome)) continue;
      input->second.value = outcome.value;
      input->second.source = Source::kSettings;
    }
  }

  void take_outputs(const Word& used) {
    const Outcome provider = scope_.module(used.text);
    if (provider.state == State::kLeftOut) account_.leave_out(used.place, "it needs " + shown(used.text));
    usable(provider);
    const auto kind = links_.kinds.find(used.text);
    if (kind == links_.kinds.end() || kind->second->packer) return;
    bool gives = false;
    for (const std::string& name : kind->second->outputs) {
      const auto found = inputs_.find(name);
      if (found == inputs_.end() || name == "labels" || written_.contains(name)) continue;
      Account::Opening& input = found->second;
      const bool gathers = holds(kind_.list_inputs, name);
      if (!gathers && input.source == Source::kUse) continue;
      gives = true;
      const Value output = provider.value[name];
      if (!gathers && output.is_null()) continue;
      input.source = Source::kUse;
      input.exempt = true;
      input.place.line = used.place.line;
      if (gathers) {
        scope_.pay_for(output, used.place);
        gathered_[name].push_back(output);
      } else {
        input.value = output;
      }
    }
    if (!gives) wired_.idle_uses.push_back(used);
  }

  void take_implicit(Account::Opening& input) {
    if (const auto gathered = gathered_.find(input.name); gathered != gathered_.end()) {
      List items = flattened(List(gathered->second.rbegin(), gathered->second.rend()));
      std::erase(items, Value());
      const Outcome all = list_of(std::move(items), {}, input.place);
      if (usable(all)) input.value = all.value;
    }
    if (input.source != Source::kNone || (written_.contains(input.name) && input.name != "labels")) return;
    if (scope_.variables().contains(input.name)) {
      const Outcome variable = scope_.variable(input.name);
      account_.use_variable(input.name);
      if (variable.state == State::kLeftOut) account_.leave_out(input.place, "it needs vars." + input.name);
      if (!usable(variable)) return;
      input.value = variable.value;
      input.source = Source::kVariable;
      input.exempt = holds(kEverywhere, input.name);
      input.place.field = "vars." + input.name;
      input.place.remark = fmt::format("it reaches module {} by its name", shown(entry_.id.text));
    } else if (input.name == kind_.id_input) {
      input.value = entry_.id.text;
      input.source = Source::kModuleId;
      input.exempt = true;
      input.place.field = entry_.id.place.field + ".id";
    }
  }

  const ModuleEntry& entry_;
  const ModuleKind& kind_;
  const std::set<const Formula*>& passed_over_;
  const Links& links_;
  Scope& scope_;
  Account& account_;
  bool faulty_;
  std::map<std::string, Account::Opening> inputs_;
  std::set<std::string> written_;
  // In the order of `use`.
  std::map<std::string, List> gathered_;
  WiredModule wired_;
};

}  // namespace

WiredModule wire(const LinkedModule& linked, const std::string& group, const Links& links, Scope& scope,
                 Account& account) {
  return Wiring(linked, links, scope, account).wire(group);
}

}  // namespace hostler::blueprint
