#include "burn_in/all_reduce.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace hostler::burn_in {
namespace {

constexpr const char* kProbe = R"sh(
first() { for program; do command -v "$program" && return; done; }
if [ -n "$1" ]; then
  nccl=$(first "$1")
else
  nccl=$(first all_reduce_perf_mpi all_reduce_perf /usr/local/gib/bin/all_reduce_perf \
    /opt/nccl-tests/build/all_reduce_perf "$HOME/nccl-tests/build/all_reduce_perf")
fi
mpicc=$(first mpicc /usr/lib64/openmpi/bin/mpicc /usr/lib64/mpich/bin/mpicc /usr/mpi/gcc/*/bin/mpicc)
[ -n "$mpicc" ] && "$mpicc" --showme:version 2>&1 | grep -q 'Open MPI' && flavour=open
srun --mpi=list 2>&1 | grep -q pmix && launch=pmix
echo "hostler-tools|$(uname -m)|$nccl|$mpicc|$flavour|$launch"
)sh";

constexpr const char* kSource = R"c(
/* Usage: all-reduce BYTES SECONDS. Prints the ranks, the wrong sums, and the mean and best bus bandwidth in GB/s. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank, ranks, more = 1, turn;
  long wrong = 0, all_wrong = 0;
  double total = 0, least = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int count = atoi(argv[1]) / sizeof(unsigned);
  unsigned* own = malloc(count * sizeof(unsigned));
  unsigned* sums = malloc(count * sizeof(unsigned));
  if (!own || !sums) MPI_Abort(MPI_COMM_WORLD, 1);

  /* Turn 0 opens the connections, and is not timed. */
  for (turn = 0; more; ++turn) {
    for (int i = 0; i < count; ++i) own[i] = (rank + 1u) * (i + turn);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    MPI_Allreduce(own, sums, count, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
    double own_time = MPI_Wtime() - start, time;
    MPI_Allreduce(&own_time, &time, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    for (int i = 0; i < count; ++i) wrong += sums[i] != ranks * (ranks + 1u) / 2 * (i + turn);
    if (turn > 0) total += time;
    if (turn == 1 || time < least) least = time;
    more = turn < 3 || (total < atof(argv[2]) && ranks > 1);
  }

  MPI_Reduce(&wrong, &all_wrong, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  const double moved = 2e-9 * count * sizeof(unsigned) * (ranks - 1) / ranks;
  if (rank == 0 && ranks == 1) printf("hostler-all-reduce 1 %ld 0 0\n", all_wrong);
  if (rank == 0 && ranks > 1)
    printf("hostler-all-reduce %d %ld %g %g\n", ranks, all_wrong, moved * (turn - 1) / total, moved / least);
  return MPI_Finalize();
}
)c";

constexpr int kPairSeconds = 90;
// Setting up thousands of ranks takes minutes.
constexpr int kGroupSeconds = 300;

std::optional<double> parse_bandwidth(std::string_view word) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool whole = error == std::errc() && end == word.data() + word.size();
  return whole && std::isfinite(value) && value >= 0 ? std::optional(value) : std::nullopt;
}

// The words after the label, for each line that has it.
std::vector<Strings> labelled(const Strings& lines, std::string_view label) {
  std::vector<Strings> found;
  for (const std::string& line : lines) {
    if (const size_t at = line.find(label); at != std::string::npos)
      found.push_back(split_nonempty(replace_all(trim(line.substr(at + label.size())), ":", " "), ' '));
  }
  return found;
}

// MPI wraps its messages, and each rank may repeat one.
std::string as_one_line(const Strings& lines) {
  constexpr size_t kLongest = 160;
  std::string text;
  for (auto line = lines.begin(); line != lines.end() && std::find(lines.begin(), line, *line) == line; ++line) {
    for (const std::string& word : split_nonempty(replace_all(*line, "\t", " "), ' ')) {
      if (text.size() > kLongest) return text + " ...";
      text += (text.empty() ? "" : " ") + word;
    }
  }
  return text;
}

Reading wrong_sums() { return {.failure = "the sums came out wrong", .wrong_sums = true}; }

Reading read_nccl(const StepResult& result) {
  const std::vector<Strings> errors = labelled(result.lines, "Out of bounds values");
  const std::vector<Strings> averages = labelled(result.lines, "Avg bus bandwidth");
  if (std::ranges::any_of(errors, [](const Strings& words) { return std::ranges::count(words, "FAILED") > 0; }))
    return wrong_sums();
  if (averages.size() > 1) return {.failure = "each rank ran alone, as when all_reduce_perf is built without MPI=1"};
  if (result.status != 0 || averages.empty() || averages[0].empty()) return {.failure = failure_of(result)};
  const std::optional<double> bandwidth = parse_bandwidth(averages[0][0]);
  return bandwidth ? Reading{.bandwidth = *bandwidth} : Reading{.failure = failure_of(result)};
}

Reading read_mpi(bool simulated, size_t nodes, const StepResult& result) {
  const std::vector<Strings> reports = labelled(result.lines, "hostler-all-reduce ");
  if (reports.empty() || reports[0].size() != 4) return {.failure = failure_of(result)};
  const Strings& words = reports[0];
  if (words[1] != "0") return wrong_sums();
  if (words[0] != std::to_string(nodes)) return {.failure = "each rank ran alone, as when MPI lacks Slurm's support"};
  // Ranks that share cores wait for them in most turns, and only the best turn shows the network.
  const std::optional<double> bandwidth = parse_bandwidth(words[simulated ? 3 : 2]);
  return bandwidth && result.status == 0 ? Reading{.bandwidth = *bandwidth} : Reading{.failure = failure_of(result)};
}

}  // namespace

const char* name_of(TestKind kind) { return kind == TestKind::kNccl ? "NCCL" : "MPI"; }

std::string probe_command(const std::string& nccl_path) {
  return fmt::format("sh -c {} sh {}", shell_quote(kProbe), shell_quote(nccl_path));
}

std::optional<Tools> read_tools(const Strings& lines) {
  for (const std::string& line : lines) {
    if (const Strings fields = split(line, '|'); fields.size() == 6 && fields[0] == "hostler-tools")
      return Tools{fields[1], fields[2], fields[3], fields[4] == "open", fields[5] == "pmix"};
  }
  return std::nullopt;
}

std::string write_source_script() { return fmt::format(R"(printf %s {} >"$work/all-reduce.c")", shell_quote(kSource)); }

std::string build_command(const std::string& mpicc) {
  return fmt::format(R"sh(sh -c '"$0" -std=c99 -O2 -o "$1-$(uname -m)" "$1.c"' {} "$work/all-reduce")sh",
                     shell_quote(mpicc));
}

JobStep test_step(const Test& test, const Strings& nodes, int gpus) {
  const int ranks = test.kind == TestKind::kNccl ? gpus : 1;
  std::string words = fmt::format("--ntasks={} --ntasks-per-node={} --cpu-bind=none --mpi={} ", nodes.size() * ranks,
                                  ranks, test.pmix ? "pmix" : "pmi2");
  if (test.kind == TestKind::kNccl) {
    words += shell_quote(test.path) + " -b 1G -e 1G -g 1 -w 5 -n 20 -c 1";
  } else {
    // Plain TCP spares each rank the search for hardware that a sandbox does not have.
    if (test.simulated) words += "env OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_mpi_yield_when_idle=1 ";
    words += R"sh(sh -c 'exec "$0-$(uname -m)" "$@"' "$work/all-reduce" )sh";
    words += test.simulated ? "262144 0.1" : "33554432 2";
  }
  return {nodes, words, nodes.size() > 2 ? kGroupSeconds : kPairSeconds};
}

std::string failure_of(const StepResult& result) {
  if (result.exceeded_seconds > 0) return "the test did not end within " + format_duration(result.exceeded_seconds);
  Strings lines = result.lines;
  std::erase_if(lines, [](const std::string& line) {
    return line.starts_with("hostler-") || line.starts_with("#") || trim(line).empty();
  });
  // The program's own words say more than Slurm's, which follow from them.
  Strings own = lines;
  std::erase_if(own,
                [](const std::string& line) { return line.starts_with("srun:") || line.starts_with("slurmstepd"); });
  if (!own.empty()) return as_one_line(own);
  if (!lines.empty()) return as_one_line({lines.front()});
  return result.status == 0 ? "the test printed no result" : fmt::format("the test exited with {}", result.status);
}

Reading read_result(const Test& test, size_t nodes, const StepResult& result) {
  Reading reading = test.kind == TestKind::kNccl ? read_nccl(result) : read_mpi(test.simulated, nodes, result);
  if (reading.passed() && nodes > 1 && reading.bandwidth == 0) reading.failure = "the test measured no bandwidth";
  return reading;
}

}  // namespace hostler::burn_in
