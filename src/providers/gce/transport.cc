#include "providers/gce/transport.h"

#include <fmt/core.h>
#include <poll.h>

#include "base/error.h"
#include "base/text.h"
#include "net/endpoint.h"

namespace hostler::gce {
namespace {

constexpr Duration kConnectTime = 15s;
// A NAT may forget a silent connection without telling either end.
constexpr Duration kLongestIdle = 50s;

// A static program has the path of the system that built it, which Rocky and SUSE lack.
fs::path authorities_file(const Caller& caller) {
  for (const char* variable : {"CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE", "SSL_CERT_FILE"}) {
    if (const auto given = caller.variable(variable)) return *given;
  }
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (fs::exists(path)) return path;
  }
  return {};
}

bool was_closed(const Stream& stream) {
  pollfd wait{stream.socket().get(), POLLIN};
  return poll(&wait, 1, 0) != 0;
}

}  // namespace

std::optional<Stream> Transport::take_idle(const std::string& origin) {
  const std::lock_guard held(mutex_);
  for (std::vector<Idle>& idle = idle_[origin]; !idle.empty();) {
    Idle last = std::move(idle.back());
    idle.pop_back();
    if (Clock::now() - last.since < kLongestIdle && !was_closed(last.stream)) return std::move(last.stream);
  }
  return std::nullopt;
}

Stream Transport::dial(const std::string& authority, bool secure, Duration limit) {
  const Endpoint endpoint = Endpoint::parse(authority, secure ? 443 : 80);
  if (const std::lock_guard held(mutex_); secure && !tls_) tls_ = TlsContext::for_client(authorities_file(caller_));
  try {
    Stream stream(connect_to(endpoint, Reach::kAny, limit));
    stream.set_deadline(limit);
    if (secure) stream.connect_tls(*tls_, endpoint.host);
    return stream;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDenied) throw Error(ErrorKind::kTransient, error.what());
    throw Error(error.kind(), error.what(),
                "Install ca-certificates, or name your authorities in CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE.");
  }
}

HttpResponse Transport::send(const std::string& url, HttpRequest request, Duration limit) {
  const bool secure = url.starts_with("https://");
  if (!secure && !url.starts_with("http://")) {
    throw Error(ErrorKind::kInvalid, fmt::format("the endpoint {} does not start with https:// or http://", quote(url)),
                "Check the variables CLOUDSDK_API_ENDPOINT_OVERRIDES_*.");
  }
  const size_t start = url.find("//") + 2;
  const size_t end = std::min(url.find('/', start), url.size());
  const std::string origin = url.substr(0, end);
  request.host = origin.substr(start);
  request.path = end < url.size() ? url.substr(end) : "/";

  std::optional<Stream> stream = take_idle(origin);
  if (!stream) stream = dial(request.host, secure, std::min(limit, kConnectTime));
  try {
    HttpResponse response = send_http(*stream, request, limit);
    const std::lock_guard held(mutex_);
    idle_[origin].push_back({std::move(*stream), Clock::now()});
    return response;
  } catch (const Error& error) {
    throw Error(ErrorKind::kTransient, fmt::format("no reply from {}: {}", request.host, error.what()));
  }
}

}  // namespace hostler::gce
