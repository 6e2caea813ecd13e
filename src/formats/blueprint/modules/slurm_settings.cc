#include <fmt/core.h>

#include "formats/blueprint/modules/members.h"
#include "spec/checker.h"
#include "spec/settings.h"

namespace hostler::blueprint {
namespace {

// These need plugins, cgroups or a network that only a cloud's machines have.
bool needs_cloud(const std::string& key) {
  static const Strings keys = words(
      "switchtype topologyplugin topologyparam treewidth jobacctgathertype jobcontainertype authalttypes "
      "authaltparameters messagetimeout debugflags");
  return std::ranges::count(keys, lower(key)) > 0;
}

class SettingsReader {
 public:
  SettingsReader(const Module& controller, Draft& draft)
      : controller_(controller), draft_(draft), slurm_(*draft.cluster.mutable_orchestrator()->mutable_slurm()) {}

  void read() {
    read_template();
    read_parameters(controller_["cloud_parameters"]);
    const Setting& database = controller_["slurmdbd_conf_tpl"];
    if (database.text().ends_with("/etc/htc-slurmdbd.conf.tpl")) {
      database.without_effect("hostler writes slurmdbd.conf itself");
    } else {
      database.unsupported("hostler writes slurmdbd.conf itself");
    }
    if (draft_.is_local()) {
      draft_.cloud_only(controller_["cgroup_conf_tpl"], "cgroups");
    } else {
      controller_["cgroup_conf_tpl"].unsupported("hostler writes cgroup.conf itself");
    }
  }

 private:
  void set(const std::string& key, const std::string& value, const Setting& origin) {
    if (lower(key) == "prologflags") return set_prolog_flags(value, origin);
    store(key, value, origin, needs_cloud(key));
  }

  void store(const std::string& key, const std::string& value, const Setting& origin, bool cloud) {
    if (value.empty()) return;
    origin.fills(element(cloud ? "orchestrator.slurm.cloudConfig" : "orchestrator.slurm.config", key));
    (cloud ? *slurm_.mutable_cloud_config() : *slurm_.mutable_config())[key] = value;
  }

  // Containing a job takes cgroups.
  void set_prolog_flags(const std::string& value, const Setting& origin) {
    Strings flags = split_nonempty(replace_all(value, " ", ""), ',');
    const auto contains_jobs = [](const std::string& flag) { return lower(flag) == "contain" || lower(flag) == "x11"; };
    if (std::ranges::any_of(flags, contains_jobs)) store("PrologFlags", join(flags, ","), origin, true);
    std::erase_if(flags, contains_jobs);
    store("PrologFlags", join(flags, ","), origin, false);
  }

  void read_parameters(const Setting& parameters) {
    static const std::map<std::string, std::string> keys{
        {"private_data", "PrivateData"},       {"scheduler_parameters", "SchedulerParameters"},
        {"resume_rate", "ResumeRate"},         {"suspend_rate", "SuspendRate"},
        {"slurmd_timeout", "SlurmdTimeout"},   {"unkillable_step_timeout", "UnkillableStepTimeout"},
        {"topology_plugin", "TopologyPlugin"}, {"topology_param", "TopologyParam"},
        {"tree_width", "TreeWidth"},           {"prolog_flags", "PrologFlags"},
        {"switch_type", "SwitchType"}};
    for (const auto& [name, key] : keys) {
      const Setting given = parameters[name];
      const std::string value = join(given.texts(), ",");
      // No limit on the rate is hostler's default too.
      if (!name.ends_with("_rate") || value != "0") set(key, value, given);
      if (needs_cloud(key)) draft_.cloud_only(given, "network switches");
    }
    parameters["no_comma_params"].without_effect("hostler sets Slurm's lists of parameters itself");
    parameters["suspend_timeout"].without_effect("hostler sees for itself when a machine has gone");
    const int seconds = small_integer(parameters["resume_timeout"]);
    for (model::SlurmNodeSet& node_set : *slurm_.mutable_node_sets()) {
      if (seconds > 0 && !node_set.has_boot_timeout())
        node_set.mutable_boot_timeout()->set_seconds(std::min(seconds, 65535));
    }
  }

  // The two that come with Cluster Toolkit need not be at hand: their names stand for what sets them apart.
  std::string template_text(const Setting& file) const {
    const fs::path& folder = draft_.deployment.folder;
    if (std::error_code unreadable; !folder.empty() && fs::is_regular_file(folder / file.text(), unreadable)) {
      return draft_.deployment.read_file(file).value_or("");
    }
    if (file.text().ends_with("/etc/long-prolog-slurm.conf.tpl")) {
      return "MessageTimeout=600\nBatchStartTimeout=600\nPrologEpilogTimeout=600\nPrologFlags=Contain";
    }
    if (file.text().ends_with("/etc/htc-slurm.conf.tpl")) {
      return "MaxArraySize=10001\nMaxJobCount=500000\nMinJobAge=60\nSlurmctldDebug=error\nSlurmdDebug=error";
    }
    return draft_.deployment.read_file(file).value_or("");
  }

  void read_template() {
    const Setting& inline_text = controller_["slurm_conf_template"];
    const Setting& file = controller_["slurm_conf_tpl"];
    if (inline_text) file.without_effect("slurm_conf_template replaces it");
    const Setting& origin = inline_text ? inline_text : file;
    std::set<std::string> replaced;
    for (const std::string& whole : split(inline_text ? inline_text.text() : template_text(file), '\n')) {
      const std::string line(trim(whole.substr(0, whole.find('#'))));
      const size_t equals = line.find_first_of("= ");
      if (line.empty() || lower(line) == "include cloud.conf") continue;
      const std::string key = line.substr(0, equals);
      // Braces are the template's blanks, which only Cluster Toolkit fills.
      if (is_hostlers_own(SettingScope::kCluster, key) || line.find('{') != std::string::npos) {
        replaced.insert(printable(key));
      } else if (line.find('=') == std::string::npos) {
        origin.refuse(quote(line) + " is not a line of slurm.conf");
      } else {
        set(key, replace_all(trim(line.substr(line.find('=') + 1)), "\"", ""), origin);
      }
    }
    if (!replaced.empty()) {
      draft_.deployment.note("hostler sets these itself, whatever the slurm.conf template says: " +
                             join(replaced, ", "));
    }
  }

  const Module& controller_;
  Draft& draft_;
  model::SlurmOrchestrator& slurm_;
};

}  // namespace

void read_slurm_settings(const Module& controller, Draft& draft) { SettingsReader(controller, draft).read(); }

}  // namespace hostler::blueprint
