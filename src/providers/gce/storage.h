#pragma once

#include "base/files.h"
#include "providers/gce/project.h"

// Filestore, Managed Lustre, buckets and NFS servers, new or existing.
namespace hostler::gce {

inline constexpr const char* kStorageRole = "storage";

struct Address {
  Api api;
  std::string path;
};

// Of the resource that holds its files. Absent for an NFS server that is not the cluster's, and a controller's share.
std::optional<Address> address_of(const resolved::Cluster& cluster, const resolved::Storage& storage);
std::string bucket_name(const resolved::Cluster& cluster, const resolved::Storage& storage);

Json filestore_body(const Mark& mark, const model::StorageResource& resource, const std::string& network);
Json lustre_body(const Mark& mark, const model::StorageResource& resource, const std::string& network);
Json bucket_body(const Mark& mark, const model::StorageResource& resource, const std::string& region);

// Makes it, brings it up to date, or looks it up. Fills in what machines need to mount it.
void provide_storage(Project& project, resolved::Storage& storage, const Report& report);

// Puts the program in the cluster's bucket, unless it is there.
resolved::Program provide_program(Project& project, const fs::path& program);
void make_cluster_bucket(Project& project, const Report& report);

// With all that is in it.
void delete_bucket(Project& project, const Json& bucket);

}  // namespace hostler::gce
