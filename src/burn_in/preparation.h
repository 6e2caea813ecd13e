#pragma once

#include <optional>
#include <string>
#include <vector>

#include "burn_in/all_reduce.h"
#include "burn_in/selection.h"

namespace hostler::burn_in {

struct TestWishes {
  // Empty for NCCL where every node can run it, and otherwise MPI.
  std::optional<TestKind> kind;
  std::string nccl_path;
  bool simulated = false;
};

// Looks at what the nodes have, and builds the MPI test if it is the one. Throws if no test can be had.
Test prepare_test(LoginShell& shell, Allocation& allocation, const std::vector<Candidate>& nodes,
                  const TestWishes& wishes, Strings& notes);

// How many steps run at the same time.
size_t steps_at_once(bool simulated);

}  // namespace hostler::burn_in
