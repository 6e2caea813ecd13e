#pragma once

#include <optional>
#include <string>

#include "burn_in/allocation.h"
#include "burn_in/search.h"

// The two all-reduce tests: finding or building one, and reading what it prints.
namespace hostler::burn_in {

enum class TestKind { kNccl, kMpi };

const char* name_of(TestKind kind);

// What a machine has. The paths are empty for what it lacks.
struct Tools {
  std::string architecture;
  std::string all_reduce_perf;
  std::string mpicc;
  bool open_mpi = false;
  // Whether its Slurm can start ranks by PMIx.
  bool pmix = false;
};

// A command that prints them. An empty path means the usual places.
std::string probe_command(const std::string& nccl_path);
std::optional<Tools> read_tools(const Strings& lines);

// A script that leaves the MPI test's source in $work, and a command that builds it for the machine that runs it.
std::string write_source_script();
std::string build_command(const std::string& mpicc);

struct Test {
  TestKind kind = TestKind::kMpi;
  // Of all_reduce_perf.
  std::string path;
  bool pmix = true;
  // The nodes share one machine's cores.
  bool simulated = false;
};

// `gpus` is the number that each of the nodes has at least.
JobStep test_step(const Test& test, const Strings& nodes, int gpus);
Reading read_result(const Test& test, size_t nodes, const StepResult& result);
// Why a step failed, on one line.
std::string failure_of(const StepResult& result);

}  // namespace hostler::burn_in
