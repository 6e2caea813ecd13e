#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "providers/gce/client.h"
#include "providers/gce/marks.h"

namespace hostler::gce {

// The placement policies and instance templates of a cluster's nodes: made when first needed, deleted when unused.
class SharedResources {
  struct Entry {
    std::mutex mutex;
    bool exists = false;
  };

 public:
  // While one is held, its resource is not deleted.
  using Lease = std::shared_ptr<Entry>;

  explicit SharedResources(Client& client) : client_(client) {}

  // `collection` is a path. The body's name must tell its content from any other.
  Lease ensure(const std::string& collection, const Json& body);
  // Someone else may have deleted one.
  void distrust();
  // Finds those of an earlier run.
  void discover(const std::string& project, const Mark& mark);
  // `in_use` has names. Returns false if one that is not among them has to stay for now.
  bool delete_unused(const std::set<std::string>& in_use);

 private:
  Lease entry(const std::string& path);

  Client& client_;
  std::mutex mutex_;
  // By path.
  std::map<std::string, Lease> entries_;
};

}  // namespace hostler::gce
