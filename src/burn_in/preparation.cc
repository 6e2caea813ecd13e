#include "burn_in/preparation.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "spec/hostlist.h"

namespace hostler::burn_in {
namespace {

constexpr int kStepSeconds = 60;
constexpr const char* kOneTask = "--ntasks=1 --mpi=none ";
constexpr const char* kInstallAdvice =
    "Install MPI on the nodes (libopenmpi-dev, or openmpi-devel and gcc), or build nccl-tests with MPI=1 and pass "
    "--nccl-path.";

struct Probed {
  const Candidate* node;
  Tools tools;
};

// Those that do not answer are left for the search to judge.
std::vector<Probed> probe(LoginShell& shell, Allocation& allocation, const std::vector<Candidate>& nodes,
                          const TestWishes& wishes) {
  shell.output(fmt::format(R"(printf %s {} >"$work/probe")", shell_quote(probe_command(wishes.nccl_path))),
               "write to the owner's home");
  std::vector<JobStep> steps;
  for (const Candidate& node : nodes)
    steps.push_back({{node.name}, kOneTask + std::string(R"(sh "$work/probe")"), kStepSeconds});
  const std::vector<StepResult> results = allocation.run(steps, steps_at_once(false), [](size_t) {});
  std::vector<Probed> probed;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (std::optional<Tools> tools = read_tools(results[i].lines)) probed.push_back({&nodes[i], std::move(*tools)});
  }
  if (probed.empty()) throw Error(ErrorKind::kFailed, "no node runs a task: " + failure_of(results.front()));
  return probed;
}

// Empty if nothing is.
std::string obstacle_to_nccl(const std::vector<Probed>& probed, const std::string& path, const TestWishes& wishes) {
  Strings without_gpus;
  Strings without_program;
  for (const auto& [node, tools] : probed) {
    if (node->gpus == 0) without_gpus.push_back(node->name);
    if (path.empty() || tools.all_reduce_perf != path) without_program.push_back(node->name);
  }
  if (!without_gpus.empty()) return "there is no GPU on " + compress_hostlist(without_gpus);
  if (without_program.empty()) return {};
  const std::string& wanted = path.empty() ? wishes.nccl_path : path;
  return fmt::format("{} is not on {}", wanted.empty() ? "all_reduce_perf" : wanted,
                     compress_hostlist(without_program));
}

// For one architecture, on one of its nodes or else on the login node. Returns the builder's tools.
Tools build(LoginShell& shell, Allocation& allocation, const std::vector<Probed>& alike) {
  constexpr int kMostBuilders = 3;
  std::string failure;
  int tried = 0;
  for (const auto& [node, tools] : alike) {
    if (tools.mpicc.empty() || ++tried > kMostBuilders) continue;
    const JobStep step{{node->name}, kOneTask + build_command(tools.mpicc), kStepSeconds};
    const StepResult result = allocation.run({step}, 1, [](size_t) {}).front();
    if (result.status == 0) return tools;
    failure = fmt::format("mpicc fails on {}: {}", node->name, failure_of(result));
  }
  const auto login = read_tools(split(shell.output(R"(sh "$work/probe")", "look for mpicc"), '\n'));
  if (login && !login->mpicc.empty() && login->architecture == alike.front().tools.architecture &&
      shell.run(build_command(login->mpicc), [](const std::string&) {})) {
    return *login;
  }
  throw Error(ErrorKind::kFailed, failure.empty() ? "no node has mpicc" : failure, kInstallAdvice);
}

}  // namespace

size_t steps_at_once(bool simulated) { return simulated ? 2 : 128; }

Test prepare_test(LoginShell& shell, Allocation& allocation, const std::vector<Candidate>& nodes,
                  const TestWishes& wishes, Strings& notes) {
  const std::vector<Probed> probed = probe(shell, allocation, nodes, wishes);
  Test test{.pmix = probed.front().tools.pmix, .simulated = wishes.simulated};
  std::map<std::string, std::vector<Probed>> by_architecture;
  for (const Probed& one : probed) {
    if (test.path.empty()) test.path = one.tools.all_reduce_perf;
    by_architecture[one.tools.architecture].push_back(one);
  }
  const std::string obstacle = obstacle_to_nccl(probed, test.path, wishes);
  if (wishes.kind != TestKind::kMpi && obstacle.empty()) {
    test.kind = TestKind::kNccl;
    return test;
  }
  if (wishes.kind == TestKind::kNccl)
    throw Error(ErrorKind::kFailed, "NCCL's test cannot run: " + obstacle, "--test mpi tests the hosts' network.");

  shell.output(write_source_script(), "write to the owner's home");
  try {
    for (const auto& [architecture, alike] : by_architecture) test.pmix &= build(shell, allocation, alike).open_mpi;
  } catch (const Error& error) {
    if (error.hint() != kInstallAdvice) throw;
    const std::string also = wishes.kind ? "" : ", and " + obstacle;
    throw Error(error.kind(), fmt::format("the interconnect cannot be tested: {}{}", error.what(), also), error.hint());
  }
  if (!wishes.kind && std::ranges::any_of(nodes, [](const Candidate& node) { return node.gpus > 0; }))
    notes.push_back(
        fmt::format("The MPI test does not use the GPUs or their own network. NCCL's would, but {}.", obstacle));
  return test;
}

}  // namespace hostler::burn_in
