#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "base/caller.h"
#include "net/http.h"

namespace hostler::gce {

// HTTP to any URL, over connections that are kept alive. The peer of an https URL is verified.
class Transport {
 public:
  explicit Transport(const Caller& caller) : caller_(caller) {}

  // The URL gives the request its host and path. A failure of the connection is thrown as kTransient.
  HttpResponse send(const std::string& url, HttpRequest request, Duration limit);

 private:
  struct Idle {
    Stream stream;
    Clock::time_point since;
  };

  std::optional<Stream> take_idle(const std::string& origin);
  Stream dial(const std::string& authority, bool secure, Duration limit);

  const Caller& caller_;
  std::mutex mutex_;
  std::optional<TlsContext> tls_;
  std::map<std::string, std::vector<Idle>> idle_;
};

}  // namespace hostler::gce
