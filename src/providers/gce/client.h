#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/caller.h"
#include "base/time.h"
#include "providers/gce/endpoints.h"
#include "providers/gce/errors.h"
#include "providers/gce/json.h"

namespace hostler::gce {

using Query = std::map<std::string, std::string>;

struct Call {
  Api api = Api::kCompute;
  std::string method = "POST";
  // After the API's version, such as "projects/P/global/networks". A selfLink will do.
  std::string path;
  Json body;
  Query query;
};

enum class Identity {
  // Application Default Credentials: GOOGLE_APPLICATION_CREDENTIALS, gcloud's file, then the metadata server.
  kDefault,
  // The metadata server's alone.
  kMachine
};

struct ClientOptions {
  Endpoints endpoints;
  Identity identity = Identity::kDefault;
  // Of one request that meets 429, 5xx or no reply. The pause doubles, with jitter.
  int tries = 8;
  Duration first_pause = 250ms;
  // Whose variables name the credentials.
  Caller caller = current_caller();
};

// Google's REST APIs. Any number of threads may share one. Nothing is dialled before the first call, and a failure is
// thrown as errors.h sorts it.
class Client {
 public:
  explicit Client(ClientOptions options);
  ~Client();

  // As given: no requestId is added.
  Json send(const Call& call);
  Json get(Api api, const std::string& path, const Query& query = {});
  // Absent if there is no such thing.
  std::optional<Json> find(Api api, const std::string& path);
  // The items under `key` of every page.
  Json::Items list(Api api, const std::string& path, Query query = {}, const std::string& key = "items");
  // Of every zone and region. The collection is such as "instances".
  Json::Items list_aggregated(const std::string& project, const std::string& collection, Query query = {});

  // Sends a change and returns its operation. Where the API takes a requestId and the query has none, all tries share a
  // new one.
  Json start(Call call);
  // One wait, of up to two minutes. Returns the operation as it is then.
  Json wait(Api api, const Json& operation);
  // Returns the finished operation, failed or not. `meanwhile` runs between waits, and may throw.
  Json await(Api api, Json operation, Duration limit = 1h, const std::function<void()>& meanwhile = {});
  // Starts and awaits, and throws the operation's error.
  Json change(Call call);
  // Deleting what is not there succeeds.
  void remove(Api api, const std::string& path, const Query& query = {});

  void upload(const std::string& bucket, const std::string& object, std::string content);
  // Gets a token now, so that a lack of credentials shows before many threads ask.
  void log_in();
  // The address of the account that makes the calls. Empty where the credentials do not tell.
  std::string account();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

bool is_done(const Json& operation);
// "projects/P/..." of a selfLink; any other text as it is.
std::string resource_path(std::string_view link);

}  // namespace hostler::gce
