#pragma once

#include <functional>
#include <string>

#include "agent/machine/journal.h"

namespace hostler::agent {

// Where a program is on the machine, if it is there.
using ProgramFinder = std::function<std::optional<fs::path>(std::string_view)>;

// As find_program(), and in the places where Red Hat and Debian keep programs that are on no PATH.
std::optional<fs::path> find_system_program(std::string_view name);

// The Debian packages with the programs that the machine lacks for its roles. Throws if Slurm is there in part, and
// not from a package: apt's would be of another release.
Strings missing_packages(const rpc::MachineSettings& settings, bool systemd, const ProgramFinder& find);

// Whether Slurm is Debian's, or is about to be, and apt has the library that its PMIx plugin lacks.
bool wants_pmix();

// From apt, which may not remove anything for them. The journal gets the packages and the units that came with them.
void install_packages(const Strings& packages, const Journal& journal);

}  // namespace hostler::agent
