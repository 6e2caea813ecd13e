#pragma once

#include <vector>

#include "base/error.h"
#include "net/remote_shell.h"
#include "providers/provider.h"

// The way to hosts: the caller's own OpenSSH, with their configuration.
namespace hostler::hosts {

class Access {
 public:
  explicit Access(const ProviderSite& site) : folder_(site.home / "ssh/connections") {}

  RemoteShell shell(const std::string& destination) const;
  // With the connection made. A host that took long to fail is not waited for again within the same deploy.
  RemoteShell reach(const std::string& destination) const;

 private:
  fs::path folder_;
  Caller caller_ = current_caller();
};

// The output of a command that succeeded. Otherwise throws that `what` failed, with its last lines.
std::string output_of(RunResult result, std::string_view what);

// What is wrong, host by host, as one error.
class Findings {
 public:
  void add(const std::string& host, const std::string& message, const std::string& remedy);
  bool empty() const { return lines_.empty(); }
  void throw_if_any(const std::string& headline) const;

 private:
  // Hosts with the same finding share a line.
  std::vector<std::pair<std::string, Strings>> lines_;
  Strings remedies_;
};

// "node[1-3],head", and cut when long.
std::string some_hosts(const Strings& names);

}  // namespace hostler::hosts
