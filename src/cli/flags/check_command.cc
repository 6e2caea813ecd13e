#include <charconv>
#include <cmath>

#include "base/error.h"
#include "cli/flags/flags.h"
#include "formats/scalars.h"

namespace hostler::cli {
namespace {

// The number, without the unit if that follows it.
std::optional<double> parse_amount(const std::string& given, std::string_view unit) {
  const std::string text = lower(trim(given));
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || !std::isfinite(value)) return std::nullopt;
  const std::string_view rest = trim(end);
  return rest.empty() || rest == unit ? std::optional(value) : std::nullopt;
}

void add_limits(const Flags& command) {
  Options& options = command.options();
  command.read("--threshold", "PERCENT", "A node is slow below this share of the usual (default 70; 20 if simulated)",
               [&flags = options.check](const std::string& given) {
                 const double percent = parse_amount(given, "%").value_or(0);
                 if (percent < 1 || percent > 99 || percent != std::floor(percent))
                   throw Error(ErrorKind::kInvalid, "--threshold is a whole percentage from 1 to 99");
                 flags.threshold_percent = static_cast<int>(percent);
               });
  command.read("--min-bandwidth", "GB/S", "A node is also slow below this bus bandwidth",
               [&flags = options.check](const std::string& given) {
                 // Gb/s is an eighth of it.
                 const bool bits = given.find("Gb") != std::string::npos;
                 flags.least_bandwidth = bits ? 0 : parse_amount(given, "gb/s").value_or(0);
                 if (flags.least_bandwidth <= 0)
                   throw Error(ErrorKind::kInvalid, "--min-bandwidth is a number of gigabytes a second, such as 12.5");
               });
  command.read("--timeout", "TIME", "Give up after this long (default 30m)", [&options](const std::string& given) {
    options.timeout_seconds = parse_duration(given).seconds();
    if (options.timeout_seconds < 1 || options.timeout_seconds > 86'400)
      throw Error(ErrorKind::kInvalid, "--timeout is from 1s to 24h");
  });
}

}  // namespace

void add_check_command(const Flags& program) {
  CheckFlags& flags = program.options().check;
  const Flags command = add_cluster_command(
      program, "check", check, "Burn in a cluster: node health, then the interconnect",
      "Runs an all-reduce through Slurm on the idle nodes, in pairs and then all together, and names those that are\n"
      "slow or fail. Exits 1 on a finding.\n\n"
      "Example:  hostler check hello --nodes 'cpu-[0-7]' --drain");
  command.text("-p,--partition", flags.partition, "NAME", "Only this partition (default: each in turn)");
  command.read_each("--nodes", "NODES", "Only these, such as cpu-[0-3],gpu-0",
                    [&flags](const std::string& given) { flags.nodes.push_back(given); });
  command.toggle("--drain", flags.drain, "Drain the nodes that are to blame");
  command.toggle("--start", flags.start_nodes, "Also test nodes that have no machine; a cloud bills for them");
  command.read("--test", "TEST", "nccl or mpi (default: nccl where it can run)", [&flags](const std::string& given) {
    flags.test = lower(trim(given));
    if (flags.test != "nccl" && flags.test != "mpi") throw Error(ErrorKind::kInvalid, "--test is nccl or mpi");
  });
  command.text("--nccl-path", flags.nccl_path, "FILE", "Where all_reduce_perf is on the nodes");
  add_limits(command);
  add_format(command);
}

}  // namespace hostler::cli
