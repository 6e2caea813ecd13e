#include "providers/gce/survey.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/process.h"
#include "providers/gce/changes.h"
#include "providers/gce/checks.h"
#include "providers/gce/controller.h"
#include "providers/gce/demand.h"
#include "spec/cloud.h"
#include "spec/cloud_names.h"
#include "spec/compute.h"
#include "spec/resolve.h"

namespace hostler::gce {
namespace {

// A shell without the variables must not send a cluster's requests elsewhere than where it was made.
Endpoints endpoints_for(const resolved::Cluster* before) {
  Endpoints endpoints = Endpoints::from_environment();
  if (before == nullptr) return endpoints;
  const Endpoints old = Endpoints::of(before->cloud());
  endpoints.overrides.insert(old.overrides.begin(), old.overrides.end());
  if (endpoints.metadata_host.empty()) endpoints.metadata_host = old.metadata_host;
  return endpoints;
}

void append(std::vector<Check>& checks, const std::vector<Check>& more) {
  checks.insert(checks.end(), more.begin(), more.end());
}

std::vector<Check> standing_checks(Project& project) {
  std::vector<Check> checks = access_checks(project);
  if (project.cluster().controller().has_cloud()) append(checks, resource_checks(project));
  return checks;
}

bool on_path(const std::string& program) {
  const std::string path = current_caller().variable("PATH").value_or(kSystemPath);
  return std::ranges::any_of(split_nonempty(path, ':'),
                             [&](const fs::path& folder) { return access((folder / program).c_str(), X_OK) == 0; });
}

}  // namespace

std::set<std::string> architectures_of(const resolved::Cluster& cluster) {
  std::set<std::string> architectures;
  for (const resolved::MachineGroup* group : machine_groups(cluster))
    architectures.insert(group->shape().architecture());
  architectures.erase("");
  return architectures;
}

fs::path require_program(const std::string& architecture, const ProviderSite& site) {
  if (std::optional<fs::path> program = program_for(architecture, site)) return *program;
  throw Error(
      ErrorKind::kFailed,
      fmt::format("there is no hostler for its {0} machines: {1}/hostler-{0} is missing", architecture,
                  own_program().parent_path().string()),
      architecture == "arm64" ? "`make arm64` builds it." : "Build hostler on such a machine, and copy it there.");
}

model::Cluster with_reserved_types(const model::Cluster& spec, const resolved::Cluster* before) {
  model::Cluster complete = spec;
  const model::Cluster stated = with_cloud_defaults(spec);
  const resolved::Cluster assumed = resolve(spec, {}).cluster;
  Client client({.endpoints = endpoints_for(before)});
  for (int i = 0; i < assumed.node_sets_size(); ++i) {
    const std::string& id = spec.orchestrator().slurm().node_sets(i).compute_id();
    if (!compute_of(stated, stated.compute_resources().at(id)).type_assumed) continue;
    const resolved::MachineGroup& group = assumed.node_sets(i);
    const auto offer = std::ranges::find_if(group.offers(), [](const auto& one) { return !one.reservation().empty(); });
    if (offer == group.offers().end()) continue;
    std::string type;
    try {
      type = machine_type_of(read_reservation(client, offer->reservation()));
    } catch (const Error& error) {
      // The survey reports this, together with all else that is wrong.
      if (error.kind() != ErrorKind::kNotFound && error.kind() != ErrorKind::kDenied) throw;
    }
    for (const resolved::MachineGroup& old :
         (before != nullptr ? *before : resolved::Cluster::default_instance()).node_sets()) {
      if (type.empty() && old.id() == group.id()) type = old.machine_type();
    }
    complete.mutable_compute_resources()->at(id).mutable_config()->mutable_new_reserved_instances()->set_machine_type(
        type);
  }
  return complete;
}

Survey survey(resolved::Cluster& wanted, const SurveyRequest& request, const ProviderSite& site) {
  const resolved::Cluster* before = request.before;
  endpoints_for(before).store_in(*wanted.mutable_cloud());
  Survey found{.changes = cloud_changes(before != nullptr ? *before : resolved::Cluster(), wanted),
               .billed = billed_items(wanted)};
  for (const api::Finding& tool : check_tools(wanted, site)) {
    if (!tool.ok())
      found.warnings.push_back(fmt::format("This cannot be deployed yet: {}. {}", tool.message(), tool.remedy()));
  }

  // What a running cluster has lost since must not keep it from being mended or shrunk.
  std::set<std::string> passed_before;
  if (before != nullptr) {
    Project earlier(*before);
    for (const Check& check : standing_checks(earlier)) passed_before.insert(check.kind + check.subject);
  }
  Project project(wanted);
  std::vector<Check> checks = standing_checks(project);
  append(checks, quota_checks(project, before));
  checks.push_back(name_check(project));
  Strings faults;
  std::set<std::string> said;
  for (const Verdict& verdict : run_checks(project, checks)) {
    for (const std::string& warning : verdict.warnings) {
      if (std::ranges::count(found.warnings, warning) == 0) found.warnings.push_back(warning);
    }
    // A project that is closed to the caller fails every check in the same words.
    if (!verdict.fault || !said.insert(verdict.fault->what()).second) continue;
    const std::string& remedy = verdict.fault->hint();
    if (passed_before.contains(verdict.kind + verdict.subject)) {
      found.warnings.push_back(fmt::format("{}: {}. {}", verdict.kind, verdict.fault->what(), remedy));
    } else {
      faults.push_back(
          fmt::format("  {}: {}{}", verdict.kind, verdict.fault->what(), remedy.empty() ? "" : "\n    -> " + remedy));
    }
  }
  if (faults.empty()) return found;
  throw Error(ErrorKind::kWrongState,
              fmt::format("{} failed in the project {}, and nothing was changed:\n{}",
                          counted(std::ssize(faults), "check"), wanted.project(), join(faults, "\n")));
}

std::vector<api::Finding> check_tools(const resolved::Cluster& cluster, const ProviderSite& site) {
  std::vector<api::Finding> findings;
  const auto need = [&](const char* program, const char* purpose, const char* remedy) {
    const bool there = on_path(program);
    findings.push_back(make_finding(program, there,
                                    fmt::format("{} is {}, {}", program, there ? "installed" : "missing", purpose),
                                    there ? "" : remedy));
  };
  need("ssh", "to reach the controller", "Install openssh-client.");
  if (cluster.controller().has_cloud() && !has_public_address(cluster.controller())) {
    need("gcloud", "for the tunnel to a controller without a public address",
         "Install the Google Cloud CLI, or set controller.enablePublicIps to true.");
  }
  for (const std::string& architecture : architectures_of(cluster)) {
    try {
      require_program(architecture, site);
      findings.push_back(make_finding("program", true, "there is one for " + architecture));
    } catch (const Error& error) {
      findings.push_back(make_finding("program", false, error.what(), error.hint()));
    }
  }
  return findings;
}

std::vector<api::Finding> check_project(const resolved::Cluster& cluster) {
  resolved::Cluster reachable = cluster;
  endpoints_for(&cluster).store_in(*reachable.mutable_cloud());
  Project project(reachable, 3);
  std::vector<api::Finding> findings;
  try {
    for (const Verdict& verdict : run_checks(project, standing_checks(project))) {
      if (verdict.fault) {
        findings.push_back(make_finding(verdict.kind, false, verdict.fault->what(), verdict.fault->hint()));
      } else {
        findings.push_back(
            make_finding(verdict.kind, true, verdict.warnings.empty() ? verdict.subject : join(verdict.warnings, " ")));
      }
    }
  } catch (const Error& error) {
    findings.push_back(make_finding("Google Cloud", false, error.what(), error.hint()));
  }
  return findings;
}

}  // namespace hostler::gce
