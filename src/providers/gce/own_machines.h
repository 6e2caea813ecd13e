#pragma once

#include "providers/gce/project.h"

// The machines that the director makes: NFS servers and image builders, and what the controller shares with them.
namespace hostler::gce {

// A disk that outlives its machine, with labels that are kept up to date.
void ensure_disk(Project& project, const std::string& path, Json body, const Report& report);
// An internal address that outlives its machine, so that mounts survive a new one.
std::string ensure_internal_address(Project& project, const std::string& name, const std::string& subnetwork,
                                    const Report& report);
std::string internal_address_path(const Project& project, const std::string& name, const std::string& subnetwork);
// Makes the instance, or starts it if it has stopped. Returns it once it runs.
Json ensure_running(Project& project, const std::string& path, const Json& body, const Report& report);

std::string nfs_disk_path(const std::string& project, const model::NewNfsServerConfig& server);
// Its address, once it exports.
std::string provide_nfs_server(Project& project, const std::string& name, const Report& report);

std::string builder_path(const Project& project, const model::ImageBuild& image);
// `cluster` has the storage that its references name.
std::string builder_script(const resolved::Cluster& cluster, const model::ImageBuild& image);
// Unless it is there.
void build_image(Project& project, const resolved::Cluster& cluster, const model::ImageBuild& image,
                 const Report& report);

}  // namespace hostler::gce
