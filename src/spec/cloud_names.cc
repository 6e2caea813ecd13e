#include "spec/cloud_names.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"

namespace hostler {
namespace {

std::string path_in(std::string_view parent, std::string_view collection, std::string_view name) {
  return fmt::format("{}/{}{}{}", parent, collection, name.empty() ? "" : "/", name);
}

}  // namespace

std::string cloud_name(std::string_view owner, std::string_view part, size_t longest) {
  constexpr size_t kHashed = 6;
  std::string name = fmt::format("{}-{}", owner, part);
  if (name.size() <= longest) return name;
  return name.substr(0, longest - kHashed - 1) + "-" + fingerprint(name).substr(0, kHashed);
}

std::string global_path(std::string_view project, std::string_view collection, std::string_view name) {
  return path_in(fmt::format("projects/{}/global", project), collection, name);
}

std::string regional_path(std::string_view project, std::string_view region, std::string_view collection,
                          std::string_view name) {
  return path_in(fmt::format("projects/{}/regions/{}", project, region), collection, name);
}

std::string zonal_path(std::string_view project, std::string_view zone, std::string_view collection,
                       std::string_view name) {
  return path_in(fmt::format("projects/{}/zones/{}", project, zone), collection, name);
}

std::string path_part(std::string_view path, std::string_view collection) {
  const Strings parts = split(path, '/');
  const auto found = std::ranges::find(parts, collection);
  return parts.end() - found > 1 ? *std::next(found) : "";
}

std::string cluster_tag(std::string_view cluster) { return cloud_name("hostler", cluster); }

std::string state_disk_name(std::string_view cluster) { return cloud_name(cluster, "controller-state"); }

// Buckets' names are shared by all of Google's customers, and may not hold "google", as a cluster's may.
std::string cluster_bucket(std::string_view cluster, std::string_view uid) {
  return fmt::format("hostler-{}-{}", replace_all(cluster.substr(0, 30), "goog", "g"), uid);
}

std::string service_account_email(std::string_view project, std::string_view account_id) {
  // The project example.com:name has its accounts at name.example.com.
  const size_t colon = project.find(':');
  const std::string domain = colon == std::string_view::npos
                                 ? std::string(project)
                                 : fmt::format("{}.{}", project.substr(colon + 1), project.substr(0, colon));
  return fmt::format("{}@{}.iam.gserviceaccount.com", account_id, domain);
}

}  // namespace hostler
