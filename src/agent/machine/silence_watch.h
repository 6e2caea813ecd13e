#pragma once

#include <optional>

#include "base/process.h"

namespace hostler::agent {

// Tells when a file system has stopped answering, without ever waiting for it.
class SilenceWatch {
 public:
  // `probe` ends only once the file system has answered.
  SilenceWatch(Strings probe, Duration patience) : probe_{.argv = std::move(probe)}, patience_(patience) {}
  SilenceWatch(const SilenceWatch&) = delete;
  SilenceWatch& operator=(const SilenceWatch&) = delete;
  ~SilenceWatch();

  // To be asked a few times within the patience.
  bool is_silent();

 private:
  Command probe_;
  Duration patience_;
  std::optional<Process> asking_;
  Clock::time_point asked_;
};

}  // namespace hostler::agent
