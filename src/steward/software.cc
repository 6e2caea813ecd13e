#include "steward/software.h"

#include <fmt/core.h>

#include "base/text.h"
#include "steward/daemons.h"

namespace hostler::steward {
namespace {

constexpr const char* kProxyProfile = "/etc/profile.d/hostler-proxy.sh";

// `need PROGRAM DEBIAN_PACKAGE RED_HAT_PACKAGE`
constexpr const char* kNeed = R"sh(need() {
  ! command -v "$1" >/dev/null || return 0
  if command -v apt-get >/dev/null; then
    apt-get --quiet update || true
    DEBIAN_FRONTEND=noninteractive apt-get --yes --quiet -o DPkg::Lock::Timeout=600 install "$2"
  elif [ -n "$3" ]; then
    dnf --assumeyes install "$3"
  else
    echo "the image has no $1, and its distribution has no package of it"
    return 1
  fi
}
)sh";

constexpr const char* kStartDocker = R"sh(need dockerd docker.io ""
systemctl daemon-reload
systemctl restart docker.socket docker.service
)sh";

constexpr const char* kAwaitNetworks = R"sh(for link in /sys/class/net/*; do
  [ -e "$link/device" ] || continue
  tries=0
  until [ -n "$(ip -o address show dev "${link##*/}" scope global)" ]; do
    tries=$((tries + 1))
    [ "$tries" -lt 180 ] || { echo "the network interface ${link##*/} gets no address"; exit 1; }
    sleep 1
  done
done
)sh";

// libfabric's settings for Cloud RDMA.
constexpr const char* kRdmaSettings = R"sh(export FI_PROVIDER="verbs;ofi_rxm"
export FI_OFI_RXM_USE_RNDV_WRITE=0
export FI_VERBS_INLINE_SIZE=39
export I_MPI_FABRICS="shm:ofi"
export FI_UNIVERSE_SIZE=1024
)sh";

void add_step(rpc::Orders& orders, const std::string& name, const std::string& commands) {
  model::Runner& runner = *orders.add_runners();
  runner.set_type(model::Runner::SHELL);
  runner.set_destination("hostler-" + name);
  runner.set_content(fmt::format("#!/bin/sh\nset -e\n[ ! -r {0} ] || . {0}\n{1}{2}", kProxyProfile, kNeed, commands));
}

void add_proxy(const model::Software& software, rpc::Orders& orders) {
  std::string profile;
  for (const char* name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"}) {
    profile += fmt::format("export {}={}\n", name, shell_quote(software.http_proxy()));
  }
  for (const char* name : {"no_proxy", "NO_PROXY"}) {
    profile += fmt::format("export {}={}\n", name, shell_quote(software.no_proxy()));
  }
  add_file(orders, kProxyProfile, profile, 0644);
}

void add_docker(const model::Docker& docker, rpc::Orders& orders) {
  if (!docker.daemon_config().empty()) add_file(orders, "/etc/docker/daemon.json", docker.daemon_config(), 0644);
  if (docker.world_writable()) {
    add_file(orders, "/etc/systemd/system/docker.socket.d/hostler.conf", "[Socket]\nSocketMode=0666\n", 0644);
  }
  add_step(orders, "docker", kStartDocker);
}

}  // namespace

void add_software(const model::Software& software, rpc::Orders& orders) {
  if (!software.http_proxy().empty()) add_proxy(software, orders);
  if (software.rdma_tunables()) add_file(orders, "/etc/profile.d/hostler-rdma.sh", kRdmaSettings, 0644);
  if (software.lustre_client_port() != 0) {
    // The first mount loads the module.
    add_file(orders, "/etc/modprobe.d/hostler-lnet.conf",
             fmt::format("options lnet accept_port={}\n", software.lustre_client_port()), 0644);
  }
  if (software.wait_for_gpu_networks()) add_step(orders, "networks", kAwaitNetworks);
  if (software.ansible()) add_step(orders, "ansible", "need ansible-playbook ansible-core ansible-core\n");
  if (software.docker().enabled()) add_docker(software.docker(), orders);
}

}  // namespace hostler::steward
