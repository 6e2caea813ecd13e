#include "hardware/shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <set>

#include "base/text.h"

namespace hostler {
namespace {

std::string describe_memory(const resolved::Shape& shape) {
  const double gib = shape.memory_mib() / 1024.0;
  return gib < 10 ? fmt::format("{:.1f} GiB", gib) : fmt::format("{:.0f} GiB", gib);
}

std::string describe_cpus(const resolved::Shape& shape) {
  const int cores = shape.cpus() / std::max(1, shape.sockets() * shape.threads_per_core());
  return fmt::format("{} ({} of {} of {})", counted(shape.cpus(), "CPU"), counted(shape.sockets(), "socket"),
                     counted(cores, "core"), counted(shape.threads_per_core(), "thread"));
}

Strings describe_gpus(const resolved::Shape& shape) {
  Strings parts;
  for (const auto& [type, count] : gpu_counts(shape)) parts.push_back(counted(count, type + " GPU"));
  return parts;
}

// The last device file of each GPU of `shape` that `other` lacks.
Strings devices_only_in(const resolved::Shape& shape, const resolved::Shape& other) {
  std::set<std::string> others;
  for (const resolved::Gpu& gpu : other.gpus()) others.insert(gpu.SerializeAsString());
  Strings files;
  for (const resolved::Gpu& gpu : shape.gpus()) {
    if (!gpu.files().empty() && !others.contains(gpu.SerializeAsString())) files.push_back(*gpu.files().rbegin());
  }
  return files;
}

std::string gpu_change(const resolved::Shape& known, const resolved::Shape& measured) {
  const Strings gone = devices_only_in(known, measured);
  if (gpu_counts(known) == gpu_counts(measured)) {
    if (gone.empty()) return {};
    const Strings come = devices_only_in(measured, known);
    return come == gone ? "other GPUs at " + join(come, ", ")
                        : fmt::format("GPUs at {} instead of {}", join(come, ", "), join(gone, ", "));
  }
  const auto in_words = [](const resolved::Shape& shape) {
    return shape.gpu_count() == 0 ? "no GPU" : join(describe_gpus(shape), " and ");
  };
  const bool some_fell_out = measured.gpu_count() > 0 && !gone.empty() && devices_only_in(measured, known).empty();
  return fmt::format("{} instead of {}{}", in_words(measured), in_words(known),
                     some_fell_out ? fmt::format(" (without {})", join(gone, ", ")) : "");
}

// Up to half of the margin, so that jobs always have what Slurm promises them.
bool same_memory(const resolved::Shape& known, const resolved::Shape& measured) {
  return std::abs(known.memory_mib() - measured.memory_mib()) <= memory_margin_mib(known.memory_mib()) / 2;
}

}  // namespace

std::map<std::string, int> gpu_counts(const resolved::Shape& shape) {
  std::map<std::string, int> counts;
  for (const resolved::Gpu& gpu : shape.gpus()) ++counts[gpu.type()];
  if (counts.empty() && shape.gpu_count() > 0) counts[shape.gpu_type()] = shape.gpu_count();
  return counts;
}

bool has_gpu_type(const resolved::Shape& shape, std::string_view type) {
  const std::string wanted = lower(type);
  return gpu_counts(shape).contains(wanted) || std::ranges::any_of(shape.gpus(), [&](const resolved::Gpu& gpu) {
           return !gpu.uuid().empty() && gpu.type().substr(0, gpu.type().rfind('_')) == wanted;
         });
}

int memory_margin_mib(int memory_mib) { return std::min(memory_mib / 4, 256 + (memory_mib / 25)); }

std::string describe_hardware(const resolved::Shape& shape) {
  Strings parts{counted(shape.cpus(), "CPU"), describe_memory(shape)};
  std::ranges::copy(describe_gpus(shape), std::back_inserter(parts));
  return join(parts, ", ");
}

std::string hardware_change(const resolved::Shape& known, const resolved::Shape& measured) {
  Strings changes;
  const auto compare = [&](const std::string& was, const std::string& is) {
    if (was != is) changes.push_back(fmt::format("{} instead of {}", is, was));
  };
  compare(known.architecture(), measured.architecture());
  compare(describe_cpus(known), describe_cpus(measured));
  if (!same_memory(known, measured)) {
    changes.push_back(fmt::format("{} MiB of memory instead of {}", measured.memory_mib(), known.memory_mib()));
  }
  if (std::string change = gpu_change(known, measured); !change.empty()) changes.push_back(std::move(change));
  return join(changes, "; ");
}

const resolved::Shape& settled_shape(const resolved::Shape& known, const resolved::Shape& measured) {
  return known.discovered() && hardware_change(known, measured).empty() ? known : measured;
}

}  // namespace hostler
