#include "formats/blueprint/reader.h"

#include <fmt/core.h>

#include "formats/blueprint/inputs.h"
#include "formats/blueprint/modules/draft.h"
#include "formats/blueprint/parts.h"
#include "formats/blueprint/validators.h"
#include "formats/blueprint/variables.h"

namespace hostler::blueprint {
namespace {

using State = Outcome::State;
// By id, the modules that cannot do without something that is left out, and what their readers said.
using Casualties = std::map<std::string, std::string>;

// One attempt to read a blueprint.
class Reading {
 public:
  Reading(const Documents& documents, const Overrides& overrides, const SourceMap& sources,
          const Casualties& casualties)
      : documents_(documents),
        overrides_(overrides),
        casualties_(casualties),
        account_(sources, account_options(overrides)),
        scope_(account_, documents.folder) {}

  Account& account() { return account_; }

  ClusterFile read() {
    const Flags& flags = overrides_.blueprint;
    outline_ = read_outline(documents_.blueprint, documents_.label, account_);
    Outline deployment_file;
    if (documents_.deployment)
      deployment_file = read_deployment_outline(*documents_.deployment, flags.deployment_file, account_);
    if (outline_.modules.empty()) account_.sources().throw_if_faulty();

    const auto variables = work_out_variables(outline_, deployment_file, overrides_, scope_, account_);
    accept_backends(deployment_file);
    Validators validators(outline_, flags, scope_, account_);
    const Links links = link_modules(outline_, module_kinds(), scope_, account_);

    const Deployment deployment = describe_deployment();
    Draft draft(deployment);
    for (const LinkedModule& module : links.modules) {
      scope_.set_module(module.entry->id.text, read_module(module, links, validators, draft));
    }
    ClusterFile file{.is_blueprint = true};
    if (sound_ && account_.refusals().empty()) {
      file.spec = finish(draft);
      if (account_.refusals().empty()) account_.settle();
    }
    // A reference that is misspelt, or did not parse, may be a variable's only use.
    if (!account_.refusals().contains(""))
      validators.check_variables(variables, links.kinds.size() == links.modules.size());
    record_groups(deployment.name, links, file);
    file.notes = account_.notes();
    return file;
  }

  Casualties new_casualties() const {
    Casualties found;
    for (const auto& [id, fault] : account_.refusals()) {
      if (incomplete_.contains(id) && !account_.is_blamed(id)) found[id] = fault;
    }
    return found;
  }

 private:
  void accept_backends(const Outline& deployment_file) {
    const Flags& flags = overrides_.blueprint;
    bool any = !flags.backend_config.empty();
    check_variables_in(read_assignments(flags.backend_config, "--backend-config", "configuration", account_), scope_);
    const auto accept = [&](const Backend& backend) {
      any |= backend.type.place.line != 0;
      check_variables_in(backend.configuration, scope_);
    };
    accept(outline_.backend);
    accept(deployment_file.backend);
    for (const Backend& backend : outline_.group_backends) accept(backend);
    if (any) account_.note("the Terraform backend is not used: hostler keeps its own state");
    if (!flags.out.empty()) account_.note("--out writes no deployment folder: hostler keeps its own state");
  }

  Deployment describe_deployment() {
    Object vars;
    for (const auto& [name, outcome] : scope_.variables()) {
      if (outcome.ready()) vars[name] = outcome.value;
    }
    const Outcome name = scope_.variable("deployment_name");
    return {name.ready() ? name.value.text() : "unnamed", account_.options().provider, std::move(vars),
            documents_.folder, account_};
  }

  Outcome read_module(const LinkedModule& linked, const Links& links, Validators& validators, Draft& draft) {
    const Word& id = linked.entry->id;
    if (linked.source.kind == nullptr) {
      sound_ &= !linked.entry->source.text.empty();
      return {linked.entry->source.text.empty() ? State::kFaulty : State::kLeftOut};
    }
    const WiredModule wired = wire(linked, outline_.groups[linked.entry->group].text, links, scope_, account_);
    for (const Word& used : wired.idle_uses) validators.idle_use(used);
    sound_ &= wired.module.has_value();
    if (!wired.module) return {};
    if (const auto casualty = casualties_.find(id.text); casualty != casualties_.end()) {
      account_.excuse(id.text);
      account_.leave_out(id.place, fmt::format("it cannot do without what is left out ({})", casualty->second));
      return {State::kLeftOut};
    }
    if (wired.incomplete) incomplete_.insert(id.text);
    try {
      const Value outputs = linked.source.kind->read(*wired.module, draft);
      if (!account_.refusals().contains(id.text)) return {State::kReady, outputs};
    } catch (const Error& error) {
      wired.module->refuse(error.what());
    }
    return {};
  }

  void record_groups(const std::string& name, const Links& links, ClusterFile& file) {
    model::Deployment record;
    record.set_name(name);
    record.set_blueprint(outline_.name.text);
    for (const Word& group : outline_.groups) {
      model::DeploymentGroup& entry = *record.add_groups();
      entry.set_name(group.text);
      const auto parts = account_.parts().find(group.text);
      if (parts == account_.parts().end()) continue;
      std::set<std::string> lasting;
      for (const std::string& path : parts->second) lasting.insert(lasting_path(file.spec, path));
      entry.mutable_parts()->Add(lasting.begin(), lasting.end());
    }
    *file.spec.mutable_deployment() = record;
    file.group_needs = links.needs;
  }

  const Documents& documents_;
  const Overrides& overrides_;
  const Casualties& casualties_;
  Account account_;
  Scope scope_;
  Outline outline_;
  // Every module that is not left out has been read.
  bool sound_ = true;
  std::set<std::string> incomplete_;
};

}  // namespace

ClusterFile read_blueprint(const Documents& documents, const Overrides& overrides, SourceMap& sources) {
  // A reader cannot take back what it added to the draft, so leaving its module out means starting again.
  constexpr int kMostReadings = 6;
  Casualties casualties;
  for (int count = 1;; ++count) {
    Reading reading(documents, overrides, sources, casualties);
    ClusterFile file = reading.read();
    if (Casualties more = reading.new_casualties(); !more.empty() && count < kMostReadings) {
      casualties.merge(more);
      continue;
    }
    sources = reading.account().sources();
    sources.throw_if_faulty();
    return file;
  }
}

}  // namespace hostler::blueprint
