#pragma once

#include <mutex>

#include "proto/resolved.pb.h"
#include "providers/gce/client.h"
#include "providers/gce/marks.h"
#include "providers/step.h"

namespace hostler::gce {

// A label on storage that `delete` must not take, and one on a disk that holds users' files.
inline constexpr const char* kProtectedLabel = "hostler-protected";
inline constexpr const char* kFilesLabel = "hostler-files";
// Of the settings that a resource was last given.
inline constexpr const char* kRevisionLabel = "hostler-revision";

// One cluster's Google Cloud project, as the director works in it.
class Project {
 public:
  explicit Project(resolved::Cluster cluster, int tries = ClientOptions().tries);

  const resolved::Cluster& cluster() const { return cluster_; }
  const resolved::Cloud& cloud() const { return cluster_.cloud(); }
  const std::string& id() const { return cluster_.project(); }
  const Mark& mark() const { return mark_; }
  Client& client() { return client_; }
  // Of any project.
  std::string number_of(const std::string& project);

  // Absent if there is none. Throws kAlreadyExists if it lacks the mark.
  std::optional<Json> find_own(Api api, const std::string& path);
  // The resource at `path` once it is ready. If it is not there, `creation` makes it.
  Json ensure(const std::string& path, const Call& creation, const Report& report);
  // For Compute Engine, where a resource is posted to its collection. The body gets its name.
  Json ensure(const std::string& path, Json body, const Report& report, Api api = Api::kCompute);
  // As Client::change(), and again for a while as long as something is not ready.
  void change(const Call& call, const Report& report);

 private:
  const resolved::Cluster cluster_;
  const Mark mark_;
  Client client_;
  std::mutex mutex_;
  std::map<std::string, std::string> numbers_;
};

// Asks until it holds, with pauses that grow to a few seconds. Throws kFailed at the limit.
void wait_for(const std::string& what, Duration limit, const Report& report, const std::function<bool()>& holds);

// Adds kRevisionLabel to a body with labels.
Json with_revision(Json body);
bool same_revision(const Json& a, const Json& b);

// 64-bit numbers travel as text. Null for 0.
Json int64_text(int64_t number);

}  // namespace hostler::gce
