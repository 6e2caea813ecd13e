#include "providers/gce/endpoints.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <array>

#include "base/caller.h"
#include "base/text.h"

namespace hostler::gce {
namespace {

struct Service {
  Api api;
  const char* name;
  std::string_view version;
};

constexpr std::array<Service, 10> kServices{{
    {Api::kCompute, "compute", "compute/v1/"},
    {Api::kComputeBeta, "compute", "compute/beta/"},
    {Api::kStorageUpload, "storage", "upload/storage/v1/"},
    {Api::kStorage, "storage", "storage/v1/"},
    {Api::kFile, "file", "v1/"},
    {Api::kLustre, "lustre", "v1/"},
    {Api::kServiceNetworking, "servicenetworking", "v1/"},
    {Api::kServiceUsage, "serviceusage", "v1/"},
    {Api::kIam, "iam", "v1/"},
    {Api::kResourceManager, "cloudresourcemanager", "v1/"},
}};

const Service& service_of(Api api) { return *std::ranges::find(kServices, api, &Service::api); }

std::string trimmed_variable(const std::string& name) {
  return std::string(trim(current_caller().variable(name).value_or("")));
}

// gcloud wants some overrides with the API's version, and some without.
std::string root_of(std::string url, std::string_view name) {
  if (!url.ends_with('/')) url += '/';
  for (const Service& service : kServices) {
    if (service.name == name && url.ends_with(fmt::format("/{}", service.version)))
      return url.substr(0, url.size() - service.version.size());
  }
  return url;
}

}  // namespace

std::string service_name(Api api) { return service_of(api).name; }

Endpoints Endpoints::from_environment() {
  Endpoints endpoints;
  const auto read = [&](const std::string& name, const std::string& variable) {
    if (const std::string url = trimmed_variable(variable); !url.empty()) endpoints.overrides[name] = url;
  };
  for (const Service& service : kServices)
    read(service.name, "CLOUDSDK_API_ENDPOINT_OVERRIDES_" + absl::AsciiStrToUpper(service.name));
  read("token", "CLOUDSDK_AUTH_TOKEN_HOST");
  endpoints.metadata_host = trimmed_variable("GCE_METADATA_HOST");
  return endpoints;
}

Endpoints Endpoints::of(const resolved::Cloud& cloud) {
  return {{cloud.endpoints().begin(), cloud.endpoints().end()}, cloud.metadata_host()};
}

void Endpoints::store_in(resolved::Cloud& cloud) const {
  cloud.clear_endpoints();
  cloud.mutable_endpoints()->insert(overrides.begin(), overrides.end());
  cloud.set_metadata_host(metadata_host);
}

std::string Endpoints::base_url(Api api) const {
  const Service& service = service_of(api);
  const auto given = overrides.find(service.name);
  if (given == overrides.end()) return fmt::format("https://{}.googleapis.com/{}", service.name, service.version);
  return root_of(given->second, service.name).append(service.version);
}

std::string Endpoints::metadata_url() const {
  return fmt::format("http://{}/computeMetadata/v1/",
                     metadata_host.empty() ? "metadata.google.internal" : metadata_host);
}

}  // namespace hostler::gce
