#pragma once

#include <mutex>

#include "base/time.h"
#include "proto/access.pb.h"
#include "store/database.h"

namespace hostler::api {

// Who did what. Refused requests are rationed and trimmed apart, so that a flood of them pushes no change out.
class Audit {
 public:
  explicit Audit(Database& database) : database_(database) {}

  // Never throws: the request that it records has been carried out.
  void record(AuditEntry entry);
  // The newest so many, oldest first. An empty project stands for all.
  AuditLog newest(int limit, const std::string& project);

 private:
  bool admit_refusal();

  Database& database_;
  std::mutex mutex_;
  Clock::time_point minute_start_;
  int refusals_this_minute_ = 0;
};

}  // namespace hostler::api
