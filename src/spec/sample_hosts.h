#pragma once

#include <fmt/core.h>

#include <map>
#include <string>

#include "base/json.h"
#include "base/text.h"
#include "proto/resolved.pb.h"

namespace hostler {

// For tests: a discovered shape of 8 CPUs and 16,000 MiB, with whole GPUs of these types at minors 0, 1 and so on.
inline resolved::Shape sample_shape(const Strings& gpu_types = {}) {
  auto shape = from_json<resolved::Shape>(
      R"({"cpus": 8, "sockets": 1, "threadsPerCore": 2, "memoryMib": 16000, "architecture": "x86_64", "discovered": true})");
  for (const std::string& type : gpu_types) {
    resolved::Gpu& gpu = *shape.add_gpus();
    gpu.set_type(type);
    gpu.add_files(fmt::format("/dev/nvidia{}", shape.gpu_count()));
    shape.set_gpu_count(shape.gpus_size());
  }
  return shape;
}

// For tests: the surveyed cluster "lab". The host Head is its controller and takes logins. The node set "gpu", which is
// the partition "main", has these hosts with these GPUs. An address ends in the code of its name's last character.
inline resolved::Cluster sample_hosts(const std::map<std::string, Strings>& computing) {
  auto cluster = from_json<resolved::Cluster>(R"({"name": "lab", "provider": "hosts", "owner": {"login": "ada"},
      "controller": {"id": "controller"}, "login": {"id": "login"}, "nodeSets": [{"id": "gpu"}],
      "partitions": [{"id": "main", "nodeSetIds": ["gpu"]}], "defaultPartition": "main"})");
  const auto add = [&](resolved::MachineGroup& group, const std::string& name) {
    resolved::Host& host = *group.add_hosts();
    host.set_destination("admin@" + lower(name));
    host.set_name(name);
    host.set_address(fmt::format("10.0.0.{}", static_cast<unsigned char>(name.back())));
    *host.mutable_shape() = sample_shape(computing.contains(name) ? computing.at(name) : Strings());
    group.set_static_count(group.hosts_size());
  };
  add(*cluster.mutable_controller(), "Head");
  add(*cluster.mutable_login(), "Head");
  for (const auto& [name, gpus] : computing) add(*cluster.mutable_node_sets(0), name);
  return cluster;
}

}  // namespace hostler
