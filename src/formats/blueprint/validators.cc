#include "formats/blueprint/validators.h"

#include <fmt/core.h>

#include "formats/blueprint/links.h"

namespace hostler::blueprint {
namespace {

constexpr const char* kUnusedModule = "test_module_not_used";
constexpr const char* kUnusedVariable = "test_deployment_variable_not_used";

const Strings kValidators{kUnusedModule,
                          kUnusedVariable,
                          "test_apis_enabled",
                          "test_disk_type_in_zone",
                          "test_gcsfuse_iam_role_exists",
                          "test_machine_type_in_zone",
                          "test_project_exists",
                          "test_quota_availability",
                          "test_region_exists",
                          "test_reservation_exists",
                          "test_zone_exists",
                          "test_zone_in_region"};

const Strings kAlwaysUsed{"labels", "deployment_name", "project_id", "region", "zone"};

}  // namespace

Validators::Validators(const Outline& outline, const Flags& flags, Scope& scope, Account& account)
    : level_(flags.validation_level ? flags.validation_level : outline.validation_level),
      blueprint_file_(outline.name.place.file),
      account_(account) {
  const auto is_known = [&](const Word& name) {
    if (holds(kValidators, name.text)) return true;
    account_.refuse(name.place, "there is no validator " + quote(name.text) +
                                    (account.wants_advice() ? suggestion(name.text, kValidators) : ""));
    return false;
  };
  for (const std::string& name : list_items(flags.skip_validators, "--skip-validators")) {
    if (is_known({name, {.field = "--skip-validators"}})) skipped_.insert(name);
  }
  for (const Validator& validator : outline.validators) {
    const std::string& name = validator.name.text;
    check_variables_in(validator.inputs, scope);
    // One that is skipped may be of another release.
    if (validator.skip) {
      skipped_.insert(name);
    } else if (is_known(validator.name) && name != kUnusedModule && name != kUnusedVariable) {
      account_.without_effect(validator.name.place, "this validator asks Google Cloud");
    }
  }
}

void Validators::find(const std::string& validator, const Place& place, const std::string& finding,
                      const std::string& advice, ValidationLevel usual) {
  const ValidationLevel level = level_.value_or(usual);
  if (level == ValidationLevel::kIgnore || skipped_.contains(validator)) return account_.without_effect(place, finding);
  if (level == ValidationLevel::kWarning)
    return account_.note("warning: " + account_.sources().locate(place, finding + advice));
  account_.refuse(place, fmt::format("{}{} (-l WARNING or --skip-validators {} goes on)", finding, advice, validator));
}

void Validators::idle_use(const Word& used) {
  find(kUnusedModule, used.place,
       fmt::format("no output of {} is an input that this module still needs", quote(used.text)), "; remove it");
}

void Validators::check_variables(const std::map<std::string, Place>& given, bool all_read) {
  std::map<std::string, Place> used = given;
  std::erase_if(used, [&](const auto& one) {
    return !account_.used_variables().contains(one.first) && !holds(kAlwaysUsed, one.first);
  });
  for (const auto& [name, place] : given) {
    if (used.contains(name)) continue;
    // Published blueprints have spare variables of their own. One that is passed in is more likely misspelt.
    const ValidationLevel usual = place.file == blueprint_file_ ? ValidationLevel::kWarning : ValidationLevel::kError;
    const std::string advice =
        level_.value_or(usual) == ValidationLevel::kError ? suggest_key(name, used, account_) : "";
    if (all_read) {
      find(kUnusedVariable, place, "nothing uses this variable", advice.empty() ? "; remove it" : advice, usual);
    } else {
      account_.leave_out(place, "none of the modules that are read uses it");
    }
  }
}

void check_variables_in(const Formula& formula, Scope& scope) {
  for (const Reference& reference : references_of(formula)) {
    if (reference.module == kVariables) scope.check_variable(reference);
  }
}

}  // namespace hostler::blueprint
