#pragma once

#include <map>
#include <string>

#include "proto/resolved.pb.h"

// Where Google's services are.
namespace hostler::gce {

enum class Api {
  kCompute,
  kComputeBeta,
  kFile,
  kLustre,
  kStorage,
  kStorageUpload,
  kServiceNetworking,
  kServiceUsage,
  kIam,
  kResourceManager
};

// Such as "compute", of compute.googleapis.com.
std::string service_name(Api api);

struct Endpoints {
  // By service name; "token" is where credentials are traded for a token.
  std::map<std::string, std::string> overrides;
  // HOST[:PORT]. Empty for Google's.
  std::string metadata_host;

  // From gcloud's variables, such as CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE, and from GCE_METADATA_HOST.
  static Endpoints from_environment();
  // As they were when the cluster was deployed.
  static Endpoints of(const resolved::Cloud& cloud);
  void store_in(resolved::Cloud& cloud) const;

  // What precedes "projects/P/..." or "b/BUCKET", such as "https://compute.googleapis.com/compute/v1/".
  std::string base_url(Api api) const;
  // "http://metadata.google.internal/computeMetadata/v1/"
  std::string metadata_url() const;
};

}  // namespace hostler::gce
