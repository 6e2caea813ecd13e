#include "providers/gce/shared_resources.h"

#include "base/log.h"
#include "base/text.h"
#include "spec/names.h"

namespace hostler::gce {

SharedResources::Lease SharedResources::entry(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  Lease& known = entries_[path];
  if (!known) known = std::make_shared<Entry>();
  return known;
}

SharedResources::Lease SharedResources::ensure(const std::string& collection, const Json& body) {
  Lease lease = entry(collection + "/" + body["name"].text());
  const std::scoped_lock lock(lease->mutex);
  if (lease->exists) return lease;
  try {
    client_.change({.api = Api::kComputeBeta, .path = collection, .body = body});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kAlreadyExists) throw;
  }
  lease->exists = true;
  return lease;
}

void SharedResources::distrust() {
  std::unique_lock lock(mutex_);
  const auto entries = entries_;
  lock.unlock();
  for (const auto& [path, known] : entries) {
    const std::scoped_lock held(known->mutex);
    known->exists = false;
  }
}

void SharedResources::discover(const std::string& project, const Mark& mark) {
  for (const char* collection : {"resourcePolicies", "instanceTemplates"}) {
    for (const Json& resource : client_.list_aggregated(project, collection)) {
      if (mark.is_on(resource)) entry(resource_path(resource["selfLink"].text()));
    }
  }
}

bool SharedResources::delete_unused(const std::set<std::string>& in_use) {
  // The map's, and this function's.
  constexpr int kOwnReferences = 2;
  Strings paths;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [path, known] : entries_) {
      if (!in_use.contains(std::string(last_name(path)))) paths.push_back(path);
    }
  }
  bool all_gone = true;
  for (const std::string& path : paths) {
    const Lease known = entry(path);
    const std::scoped_lock held(known->mutex);
    if (known.use_count() > kOwnReferences) {
      all_gone = false;
      continue;
    }
    known->exists = false;
    try {
      client_.remove(Api::kCompute, path);
    } catch (const Error& error) {
      log("{} stays for now: {}", path, error.what());
      all_gone = false;
      continue;
    }
    const std::scoped_lock lock(mutex_);
    if (known.use_count() == kOwnReferences) entries_.erase(path);
  }
  return all_gone;
}

}  // namespace hostler::gce
