#include <fmt/core.h>

#include <array>
#include <filesystem>

#include "base/paths.h"
#include "spec/checker.h"
#include "spec/defaults.h"
#include "spec/names.h"

namespace hostler {
namespace {

using StorageConfigs = google::protobuf::RepeatedPtrField<model::StorageConfig>;

constexpr std::array<std::string_view, 16> kSystemFolders{
    "/usr", "/etc",   "/proc",  "/sys",    "/dev",     "/run",       "/bin",         "/sbin",
    "/lib", "/lib32", "/lib64", "/libx32", "/var/log", "/var/spool", "/opt/hostler", "/var/lib/hostler"};

class MountChecker {
 public:
  MountChecker(const model::Cluster& spec, Checker& check)
      : check_(check), storage_ids_(keys_of(spec.storage_resources())) {}

  void check_host_folder(const std::string& path, const std::string& folder) {
    if (!folder.starts_with('/') || printable(folder) != folder || folder.find('\n') != std::string::npos)
      check_.fault(path, fmt::format("{} must be an absolute path of printable characters", quote(folder)));
  }

  void check_host_mount(const std::string& path, const model::LocalMount& mount) {
    if (check_.required(path + ".hostPath", !mount.host_path().empty()))
      check_host_folder(path + ".hostPath", mount.host_path());
    if (mount.local_mount() == kHomePath) {
      check_.fault(path + ".localMount", "/home is the cluster's own storage; choose another folder, such as /work");
    } else {
      claim(path + ".localMount", mount.local_mount(), host_points_);
    }
  }

  // After the host's mounts, which every machine has.
  void check_group(const std::string& group, const StorageConfigs& configs) {
    Ids points;
    for (int i = 0; i < configs.size(); ++i) {
      const std::string path = element(group + ".storageConfigs", i);
      const std::string& point = configs[i].local_mount();
      const bool known = check_.reference(path + ".id", configs[i].id(), storage_ids_, "storage resource");
      if (const std::string& options = configs[i].mount_options(); !options.empty() && !is_word(options, ",=._-/:+@")) {
        check_.fault(path + ".mountOptions", quote(options) + " must be options between commas, without blanks");
      }
      if (host_points_.contains(point)) {
        check_.fault(path + ".localMount", fmt::format("local.mounts also has a mount at {}", quote(point)));
      } else if (claim(path + ".localMount", point, points) && known && point == kHomePath) {
        check_home(path + ".id", configs[i].id());
      }
    }
  }

 private:
  bool claim(const std::string& path, const std::string& point, Ids& taken) {
    std::string message = mount_point_fault(point);
    if (message.empty() && !taken.insert(point).second) message = fmt::format("{} is mounted twice", quote(point));
    if (!message.empty()) check_.fault(path, message);
    return message.empty();
  }

  void check_home(const std::string& path, const std::string& id) {
    if (home_id_.empty()) home_id_ = id;
    if (id != home_id_) {
      check_.fault(path, fmt::format("every machine has the same /home, and elsewhere it is {}", quote(home_id_)));
    }
  }

  Checker& check_;
  Ids storage_ids_;
  Ids host_points_;
  std::string home_id_;
};

}  // namespace

bool covers_system_folder(const std::string& point) {
  return point.starts_with('/') && std::ranges::any_of(kSystemFolders, [&](std::string_view folder) {
           return is_within(point, folder) || is_within(folder, point);
         });
}

std::string mount_point_fault(const std::string& point) {
  constexpr size_t kLongest = 255;
  if (point.empty()) return "is required";
  if (point.size() > kLongest) return fmt::format("is longer than {} characters", kLongest);
  if (!is_word(point, "/._-")) return fmt::format("{} may hold only letters, digits and / . _ -", quote(point));
  const std::string normal =
      "/" + join(split_nonempty(std::filesystem::path("/" + point).lexically_normal().string(), '/'), "/");
  if (normal == "/") return "cannot be /; choose a folder such as /data";
  if (point != normal) {
    return fmt::format("{} must be an absolute path in its plainest form; did you mean {}?", quote(point),
                       quote(normal));
  }
  for (const std::string_view folder : kSystemFolders) {
    if (is_within(point, folder) || is_within(folder, point)) {
      return fmt::format("{} would cover files of {}, which the machine needs; choose a folder such as /data",
                         quote(point), folder);
    }
  }
  return {};
}

void check_mounts(const model::Cluster& spec, Checker& check) {
  MountChecker mounts(spec, check);
  if (!spec.local().image().empty()) mounts.check_host_folder("local.image", spec.local().image());
  for (int i = 0; i < spec.local().mounts_size(); ++i) {
    mounts.check_host_mount(element("local.mounts", i), spec.local().mounts(i));
  }
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  mounts.check_group("controller", spec.controller().storage_configs());
  mounts.check_group("orchestrator.slurm.loginNodes", slurm.login_nodes().storage_configs());
  for (int i = 0; i < slurm.node_sets_size(); ++i) {
    mounts.check_group(element("orchestrator.slurm.nodeSets", i), slurm.node_sets(i).storage_configs());
  }
}

}  // namespace hostler
