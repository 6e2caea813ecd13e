#pragma once

#include <string>
#include <string_view>

// The names of what a cluster makes in Google Cloud.
namespace hostler {

inline constexpr const char* kGceProvider = "gce";

// "OWNER-PART". A longer one is cut, and ends in a hash of the whole.
std::string cloud_name(std::string_view owner, std::string_view part, size_t longest = 63);

// "projects/P/global/COLLECTION[/NAME]", and the same for a region and a zone.
std::string global_path(std::string_view project, std::string_view collection, std::string_view name = {});
std::string regional_path(std::string_view project, std::string_view region, std::string_view collection,
                          std::string_view name = {});
std::string zonal_path(std::string_view project, std::string_view zone, std::string_view collection,
                       std::string_view name = {});
// What follows "COLLECTION/" in a path, or nothing: "P" for "projects".
std::string path_part(std::string_view path, std::string_view collection);

// The network tag of all of a cluster's machines, at which its firewall rules aim.
std::string cluster_tag(std::string_view cluster);
// The controller's disk that outlives it. Attached, it is /dev/disk/by-id/google-hostler-state.
std::string state_disk_name(std::string_view cluster);
inline constexpr const char* kStateDiskDevice = "hostler-state";
// The bucket that holds the program.
std::string cluster_bucket(std::string_view cluster, std::string_view uid);
std::string service_account_email(std::string_view project, std::string_view account_id);

}  // namespace hostler
