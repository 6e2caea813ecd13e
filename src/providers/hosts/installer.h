#pragma once

#include <map>
#include <mutex>

#include "proto/installation.pb.h"
#include "providers/hosts/access.h"

namespace hostler::hosts {

// Puts hostler on hosts, and takes it off. Each method is safe to repeat, and to call for several hosts at once.
class Installer {
 public:
  Installer(ProviderSite site, std::string cluster_uid)
      : site_(std::move(site)), cluster_uid_(std::move(cluster_uid)) {}

  // Returns whether the host has credentials that still hold. Another cluster's installation is removed first.
  bool install(const resolved::Host& host, const rpc::MachineSettings& settings);
  // Before new ones are issued, or a director that dies in between would leave the host with some that seem to hold.
  void remove_credentials(const resolved::Host& host) const;
  void store_credentials(const resolved::Host& host, const std::string& credentials) const;
  // Does nothing to a host that is not this cluster's.
  void uninstall(const resolved::Host& host) const;

  const Access& access() const { return access_; }

 private:
  std::string hash_of(const fs::path& program);

  ProviderSite site_;
  std::string cluster_uid_;
  Access access_{site_};
  std::mutex mutex_;
  std::map<fs::path, std::string> hashes_;
};

}  // namespace hostler::hosts
