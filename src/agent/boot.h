#pragma once

#include <string>

namespace hostler::agent {

// The time from a machine's start to its end. Sandboxes share a kernel, so the kernel's own id does not tell it.
class Boot {
 public:
  Boot();

  const std::string& id() const { return id_; }
  // Reboots a real machine, once, if this is the boot named.
  void end_if(const std::string& id);

 private:
  std::string id_;
  bool ending_ = false;
};

}  // namespace hostler::agent
