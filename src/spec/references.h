#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "proto/resolved.pb.h"

// What is known only after creation stands in a start-up script or a runner as ${hostler:storage.ID.ATTRIBUTE}.
namespace hostler {

inline constexpr std::string_view kServerIp = "serverIp";
// With the suffix that a bucket may get.
inline constexpr std::string_view kStorageName = "name";

struct Reference {
  std::string storage_id;
  std::string attribute;

  std::string text() const;
};

// All that look like one, whether or not they mean anything.
std::vector<Reference> references_in(std::string_view text);

// Storage without a server of its own is served from the controller.
std::string fill_references(std::string_view text, const resolved::Cluster& cluster,
                            const std::string& controller_address);

}  // namespace hostler
