#pragma once

namespace hostler::local {

// The first process of a local cluster's namespaces. Everything in the cluster ends when it does.
[[noreturn]] void run_holder();

}  // namespace hostler::local
