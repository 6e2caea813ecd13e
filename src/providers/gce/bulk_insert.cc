#include "providers/gce/bulk_insert.h"

#include <fmt/core.h>

#include <set>

#include "spec/cloud_names.h"
#include "spec/names.h"

namespace hostler::gce {

Call bulk_insert_call(const InstanceRecipe& recipe, const Strings& names) {
  const std::string& project = recipe.cluster.project();
  const std::string& zone = recipe.offer.zone();
  const model::Placement& placement = recipe.group.cloud().placement();
  // Without minCount, one machine too few would undo all the others.
  Call call{.api = Api::kComputeBeta,
            .path = zonal_path(project, zone, "instances", "bulkInsert"),
            .body = {{"count", std::to_string(names.size())},
                     {"minCount", "1"},
                     {"instanceProperties", instance_properties(recipe)}}};
  for (const std::string& name : names) call.body.at("perInstanceProperties").at(name) = Json::object();

  std::set<std::string> zones(placement.zones().begin(), placement.zones().end());
  zones.insert(zone);
  if (zones.size() == 1 || !recipe.offer.reservation().empty()) return call;
  call.path = regional_path(project, region_of(zone), "instances", "bulkInsert");
  Json& policy = call.body.at("locationPolicy");
  policy.at("targetShape") = placement.zone_target_shape().empty() ? "ANY_SINGLE_ZONE" : placement.zone_target_shape();
  for (const std::string& allowed : zones) policy.at("zones").add({{"zone", "zones/" + allowed}});
  return call;
}

BulkOutcome bulk_outcome(const Json& operation, const Strings& names,
                         const std::function<Json::Items(const std::string& zone)>& of_each) {
  std::map<std::string, int64_t> made_in;
  int64_t made = 0;
  for (const auto& [place, status] : operation["instancesBulkInsertOperationMetadata"]["perLocationStatus"].members()) {
    const int64_t kept = std::max<int64_t>(0, status["createdVmCount"].number() - status["deletedVmCount"].number());
    if (kept > 0 || status["failedToCreateVmCount"].number() > 0) made_in[std::string(last_name(place))] = kept;
    made += kept;
  }
  BulkOutcome outcome;
  if (made == std::ssize(names) && made_in.size() == 1) {
    for (const std::string& name : names) outcome.made[name] = made_in.begin()->first;
    return outcome;
  }

  const std::set<std::string> asked(names.begin(), names.end());
  for (const auto& [zone, count] : made_in) {
    for (const Json& single : of_each(zone)) {
      const std::string name(last_name(single["targetLink"].text()));
      if (!asked.contains(name) || !is_done(single)) continue;
      if (const auto error = error_of_operation(single)) {
        outcome.failures.emplace(name, *error);
      } else if (made > 0) {
        outcome.made[name] = zone;
      }
    }
  }
  for (const auto& [name, zone] : outcome.made) outcome.failures.erase(name);
  // The list of operations can lag like any other.
  const std::optional<Error> whole = error_of_operation(operation);
  const bool accounted_for = std::ssize(outcome.made) == made && (whole || !made_in.empty());
  const Error rest =
      !accounted_for ? Error(ErrorKind::kTransient, fmt::format("{} of {} machines were made", made, names.size()))
      : whole        ? *whole
      : !outcome.failures.empty()
          ? outcome.failures.begin()->second
          : Error(ErrorKind::kNoCapacity, fmt::format("only {} of {} machines were made", made, names.size()));
  for (const std::string& name : names) {
    if (!outcome.made.contains(name)) outcome.failures.emplace(name, rest);
  }
  return outcome;
}

BulkOutcome bulk_insert(Client& client, const InstanceRecipe& recipe, const Strings& names) {
  const Json started = client.start(bulk_insert_call(recipe, names));
  try {
    const Json operation = client.await(Api::kComputeBeta, started);
    return bulk_outcome(operation, names, [&](const std::string& zone) {
      const std::string filter = fmt::format("operationGroupId=\"{}\"", operation["operationGroupId"].text());
      return client.list(Api::kCompute, zonal_path(recipe.cluster.project(), zone, "operations"), {{"filter", filter}});
    });
  } catch (const Error& error) {
    // Whatever keeps the outcome from being read, the machines may be there.
    throw Error(ErrorKind::kTransient, error.what());
  }
}

}  // namespace hostler::gce
