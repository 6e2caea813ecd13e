#include "formats/blueprint/links.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/blueprint/order.h"
#include "spec/defaults.h"
#include "spec/names.h"

namespace hostler::blueprint {
namespace {

class Linker {
 public:
  Linker(const Outline& outline, const std::vector<ModuleKind>& kinds, Scope& scope, Account& account)
      : outline_(outline), kinds_(kinds), scope_(scope), account_(account), group_sizes_(outline.groups.size()) {
    for (const ModuleEntry& entry : outline.modules) {
      indices_[entry.id.text] = modules_.size();
      modules_.push_back({&entry, identify(entry.source.text, kinds), entry.source.text.empty()});
      dependents_.push_back({entry.id.text});
      ++group_sizes_[entry.group];
    }
  }

  Links link() {
    refuse_old_modules();
    for (LinkedModule& module : modules_) {
      check_source(module);
      check_references(module);
      if (module.source.kind == nullptr) continue;
      links_.kinds[module.entry->id.text] = module.source.kind;
      check_settings(module);
      check_outputs(module);
    }
    // A reference that is misspelt, or did not parse, may be the one that is missing here.
    if (account_.refusals().empty()) check_all_are_used();
    for (const size_t index : dependency_order(dependents_, account_)) links_.modules.push_back(modules_[index]);
    return std::move(links_);
  }

 private:
  void refuse(LinkedModule& module, const Place& place, const std::string& message) {
    module.faulty = true;
    account_.refuse(place, message);
  }

  static bool is_packer(const LinkedModule& module) {
    return module.source.kind != nullptr ? module.source.kind->packer : lower(module.entry->kind.text) == "packer";
  }

  // Nothing of such a blueprint can be deployed, and its other faults would be noise.
  void refuse_old_modules() {
    bool found = false;
    for (LinkedModule& module : modules_) {
      const std::string advice = advice_on_old_module(module.source.name);
      if (!advice.empty()) refuse(module, module.entry->source.place, advice);
      found |= !advice.empty();
    }
    if (found) account_.sources().throw_if_faulty();
  }

  std::string guess_at(const std::string& name) const {
    // What so many names start with would make any two of them look alike.
    const auto stem = [](const std::string& text) { return replace_all(text, "schedmd-slurm-gcp-v6-", ""); };
    if (!account_.wants_advice()) return "";
    std::string guess;
    for (const ModuleKind& kind : kinds_) {
      const std::string known(last_name(kind.source));
      if (known == name) return " from outside the Toolkit";
      if (closest(stem(name), {stem(known)})) guess = " (did you mean " + quote(known) + "?)";
    }
    return guess;
  }

  void check_source(LinkedModule& module) {
    const ModuleEntry& entry = *module.entry;
    const std::string kind = lower(entry.kind.text);
    if (!kind.empty() && kind != "terraform" && kind != "packer") {
      refuse(module, entry.kind.place, "must be terraform or packer, not " + quote(entry.kind.text));
    } else if (!kind.empty() && (kind == "packer") != is_packer(module)) {
      refuse(module, entry.kind.place, fmt::format("{} is no {} module", shown(module.source.name), kind));
    }
    if (is_packer(module) && group_sizes_[entry.group] > 1) {
      refuse(module, entry.id.place, "a packer module must be alone in its group");
    }
    if (module.source.kind != nullptr && module.source.local) {
      account_.note(fmt::format("{} is read as the Toolkit's own module, whatever that folder holds",
                                printable(entry.source.text)));
    }
    if (module.source.kind != nullptr || entry.source.text.empty()) return;
    const std::string why =
        "hostler has no reader for the module " + shown(module.source.name) + guess_at(module.source.name);
    account_.unsupported({.field = entry.id.place.field, .line = entry.source.place.line}, why);
  }

  // Null, and reported, if the module cannot be referred to from there.
  const LinkedModule* link(LinkedModule& from, const std::string& id, const Place& place, bool in_expression) {
    const auto found = indices_.find(id);
    if (found == indices_.end()) {
      std::string advice = suggest_key(id, indices_, account_);
      if (in_expression && (id == "var" || closest(id, {"vars"}))) advice = "; variables are written vars.NAME";
      if (in_expression && advice.empty()) advice = R"(; if this is meant for the shell, write \$()";
      refuse(from, place, "there is no module " + quote(id) + advice);
      return nullptr;
    }
    const LinkedModule& to = modules_[found->second];
    const std::string& own_group = outline_.groups[from.entry->group].text;
    const std::string& other_group = outline_.groups[to.entry->group].text;
    used_.insert(id);
    if (is_packer(to)) {
      refuse(from, place, quote(id) + " is a packer module, which nothing can refer to; name its image by family");
    } else if (to.entry->group > from.entry->group) {
      refuse(from, place,
             fmt::format("{} is in the later group {}; move it to group {} or an earlier one", quote(id),
                         shown(other_group), shown(own_group)));
    } else {
      if (own_group != other_group) links_.needs[own_group].insert(other_group);
      dependents_[indices_.at(from.entry->id.text)].needs.push_back({found->second, place});
      return &to;
    }
    return nullptr;
  }

  // A local cluster builds no image, and Google's A3 Mega blueprint sizes its image by a variable that it lacks.
  bool can_do_without(const LinkedModule& module, const Reference& variable) {
    if (!is_packer(module) || lower(account_.options().provider) != kLocalProvider ||
        scope_.variables().contains(variable.name)) {
      return false;
    }
    account_.note(
        "warning: " +
        account_.sources().locate(variable.place,
                                  fmt::format("there is no variable {}, which building the image in a cloud will need",
                                              quote(variable.name))));
    return true;
  }

  void check_references(LinkedModule& module) {
    for (const Word& used : module.entry->use) link(module, used.text, used.place, false);
    for (const Formula& setting : module.entry->settings.parts) {
      for (const Reference& reference : references_of(setting)) {
        if (reference.module == kVariables && can_do_without(module, reference)) {
          module.passed_over.insert(&setting);
        } else if (reference.module == kVariables) {
          scope_.check_variable(reference);
        } else if (const LinkedModule* other = link(module, reference.module, reference.place, true)) {
          check_output(module, *other, reference.name, reference.place);
        }
      }
    }
  }

  void check_output(LinkedModule& from, const LinkedModule& owner, const std::string& name, const Place& place) {
    const ModuleKind* kind = owner.source.kind;
    if (kind == nullptr || holds(kind->outputs, name)) return;
    std::string advice = account_.wants_advice() ? suggestion(name, kind->outputs) : "";
    if (advice.empty() && !kind->outputs.empty()) advice = "; it has " + join(kind->outputs, ", ");
    refuse(from, place, fmt::format("module {} has no output {}{}", shown(owner.entry->id.text), quote(name), advice));
  }

  void check_outputs(LinkedModule& module) {
    for (const Word& output : module.entry->outputs) {
      check_output(module, module, output.text, output.place);
      account_.without_effect(output.place, "hostler prints no outputs; `hostler describe` shows what was made");
    }
  }

  void check_settings(LinkedModule& module) {
    const Strings inputs = inputs_of(*module.source.kind);
    const Formula& settings = module.entry->settings;
    for (size_t i = 0; i < settings.keys.size(); ++i) {
      const std::string& name = settings.keys[i];
      if (holds(inputs, name)) continue;
      const Place place = place_of(settings.parts[i].origin, settings.parts[i].field);
      const std::string cause = fmt::format("the module {} has no such setting", module.source.name);
      const auto likely = account_.wants_advice() ? closest(name, inputs) : std::nullopt;
      if (name.find('.') != std::string::npos) {
        refuse(module, place, "a setting's name cannot have a dot; write its parts as a mapping");
      } else if (likely && !module.source.pinned && !outline_.pinned) {
        refuse(module, place, fmt::format("{}; did you mean {}?", cause, quote(*likely)));
      } else {
        // Another release of the module may have it.
        account_.unsupported(place, cause + (likely ? " (did you mean " + quote(*likely) + "?)" : ""));
      }
    }
  }

  void check_all_are_used() {
    for (LinkedModule& module : modules_) {
      if (module.source.kind == nullptr || !module.source.kind->must_be_used || used_.contains(module.entry->id.text))
        continue;
      refuse(module, module.entry->id.place, "no other module uses this one; add it to a `use` list, or remove it");
    }
  }

  const Outline& outline_;
  const std::vector<ModuleKind>& kinds_;
  Scope& scope_;
  Account& account_;
  std::vector<size_t> group_sizes_;
  // These two are in the file's order.
  std::vector<LinkedModule> modules_;
  std::vector<Dependent> dependents_;
  std::map<std::string, size_t> indices_;
  std::set<std::string> used_;
  Links links_;
};

}  // namespace

Links link_modules(const Outline& outline, const std::vector<ModuleKind>& kinds, Scope& scope, Account& account) {
  return Linker(outline, kinds, scope, account).link();
}

Strings inputs_of(const ModuleKind& kind) {
  Strings inputs = kind.inputs;
  for (const std::string& name : kind.list_inputs) {
    if (!holds(inputs, name)) inputs.push_back(name);
  }
  return inputs;
}

bool holds(const Strings& names, std::string_view name) { return std::ranges::find(names, name) != names.end(); }

}  // namespace hostler::blueprint
