#pragma once

#include "director/inspector.h"
#include "proto/recovery.pb.h"

namespace hostler::director {

// The requests that save a cluster, and that bring back what a controller or a director has lost.
class Recovery {
 public:
  Recovery(Store& store, Operations& operations, Inspector& inspector, ProviderSite site)
      : store_(store), operations_(operations), inspector_(inspector), site_(std::move(site)) {}

  rpc::BackupFile back_up(const Record& record, const fs::path& file);
  rpc::BackupFile inspect(const fs::path& file) const;
  // Into the cluster of the backup's name, which is made if there is none.
  api::Operation restore(const fs::path& file, const resolved::Owner& director);
  // `sketch` has the cluster's name and provider, and what is known of where its controller is.
  rpc::Imported take_back(resolved::Cluster sketch, const resolved::Owner& director);

 private:
  RecordPtr namesake_of(const stored::Cluster& cluster) const;
  void require_unknown(const resolved::Cluster& cluster) const;

  Store& store_;
  Operations& operations_;
  Inspector& inspector_;
  ProviderSite site_;
};

}  // namespace hostler::director
