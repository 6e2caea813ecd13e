#include "providers/local/runc_config.h"

#include <nlohmann/json.hpp>

#include "base/process.h"

namespace hostler::local {
namespace {

using Json = nlohmann::json;

Json mount(const std::string& type, const std::string& source, const std::string& target, const Strings& options) {
  return {{"type", type}, {"source", source}, {"destination", target}, {"options", options}};
}

Json mounts(const SandboxSpec& spec) {
  Json list = Json::array({
      mount("proc", "proc", "/proc", {"nosuid", "nodev", "noexec"}),
      mount("sysfs", "sysfs", "/sys", {"ro", "nosuid", "nodev", "noexec"}),
      mount("tmpfs", "tmpfs", "/dev", {"nosuid", "mode=755"}),
      mount("devpts", "devpts", "/dev/pts", {"nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=620", "gid=5"}),
      mount("tmpfs", "shm", "/dev/shm", {"nosuid", "nodev", "mode=1777"}),
      mount("tmpfs", "tmpfs", "/run", {"nosuid", "nodev", "mode=755"}),
  });
  // Plain "ro" would leave the mounts below a folder writable.
  for (const Bind& bind : spec.binds) {
    list.push_back(mount("bind", bind.source, bind.target, {"rbind", bind.read_only ? "rro" : "rw"}));
  }
  return list;
}

}  // namespace

std::string runc_config(const SandboxSpec& spec) {
  // Without CAP_SYS_ADMIN no mount can be made writable; without CAP_NET_ADMIN no address can be taken.
  const Strings capabilities{"CAP_AUDIT_WRITE", "CAP_CHOWN",      "CAP_DAC_OVERRIDE",     "CAP_FOWNER",
                             "CAP_FSETID",      "CAP_KILL",       "CAP_NET_BIND_SERVICE", "CAP_NET_RAW",
                             "CAP_SETGID",      "CAP_SETPCAP",    "CAP_SETUID",           "CAP_SYS_CHROOT",
                             "CAP_SYS_NICE",    "CAP_SYS_PTRACE", "CAP_SYS_RESOURCE"};
  Strings read_only{"/proc/sys", "/proc/sysrq-trigger"};
  if (spec.protect_devices) {
    read_only.insert(read_only.end(), {"/proc/bus", "/proc/fs", "/proc/irq", "/dev/null", "/dev/zero", "/dev/full",
                                       "/dev/random", "/dev/urandom", "/dev/tty"});
  }
  const Json namespaces = Json::array({{{"type", "pid"}},
                                       {{"type", "mount"}},
                                       {{"type", "ipc"}},
                                       {{"type", "uts"}},
                                       {{"type", "network"}, {"path", spec.network_namespace}}});
  const Json process{
      {"user", {{"uid", 0}, {"gid", 0}}},
      {"args", spec.command},
      {"env", Strings{std::string("PATH=") + kSystemPath}},
      {"cwd", "/"},
      {"capabilities", {{"bounding", capabilities}, {"effective", capabilities}, {"permitted", capabilities}}},
      // sudo needs to gain privileges.
      {"noNewPrivileges", false}};
  return Json{{"ociVersion", "1.0.2"},      {"hostname", spec.hostname},
              {"root", {{"path", "root"}}}, {"process", process},
              {"mounts", mounts(spec)},     {"linux", {{"namespaces", namespaces}, {"readonlyPaths", read_only}}}}
      .dump();
}

}  // namespace hostler::local
