#pragma once

#include <string>

#include "formats/blueprint/modules/draft.h"

// The `network_storage` entries by which file systems reach the machines.
namespace hostler::blueprint {

struct Share {
  // Either may be known only after creation.
  Value server_ip;
  Value remote_mount;
  std::string fs_type;
};

// Adds a storage resource with an id like `wish`, as the module's. Returns the id.
std::string add_storage(const Module& module, const std::string& wish, Draft& draft);

// The resource that the share is; one that no module has made becomes existing storage.
std::string storage_for(const Share& share, const Module& module, const std::string& wish, Draft& draft);

// A file-system module's `network_storage` output, with its two runners. `point` is where it says local_mount.
Object offer_storage(const std::string& id, const Share& share, const Setting& point, const std::string& local_mount,
                     const std::string& mount_options, Draft& draft);

Mounts read_mounts(const Setting& network_storage, const Module& module, Draft& draft);

// Of two at one mount point the later counts.
void add_mounts(const Mounts& mounts, const std::string& path,
                google::protobuf::RepeatedPtrField<model::StorageConfig>& configs);

}  // namespace hostler::blueprint
