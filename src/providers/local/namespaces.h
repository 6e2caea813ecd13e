#pragma once

#include <functional>
#include <string>

#include "base/files.h"
#include "base/process.h"
#include "providers/local/id_map.h"

// Entering new namespaces. The calling process must have one thread.
namespace hostler::local {

// Runs `body` as the first process of new user, mount, process, network, IPC and host name namespaces.
// It starts with the caller's ids, to open the caller's folders. Returns once it has called exec or ended,
// and throws what it threw.
Process start_in_namespaces(const IdMap& ids, const std::function<void()>& body);

void become_namespace_root();

void mount_filesystem(const std::string& type, const fs::path& target, unsigned long flags, const std::string& options);
void bind_folder(const Fd& source, const fs::path& target);
// With all the mounts below it.
void make_read_only(const fs::path& mount_point);
// The base is a folder, or several with colons between them and the topmost first.
// The disk folder takes the changes. Nothing on it is meant to survive a crash.
void mount_overlay(const fs::path& base, const fs::path& disk, const fs::path& target);

// Removes a folder whose files have a cluster's ids.
void erase_as_namespace_root(const fs::path& folder);
// Throws unless the caller can make a cluster's namespaces, and an overlay in this empty folder.
void try_namespaces(const fs::path& folder);

}  // namespace hostler::local
