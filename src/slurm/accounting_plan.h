#pragma once

#include <set>
#include <string>

#include "proto/resolved.pb.h"
#include "slurm/accounting.h"

// Decides which sacctmgr commands bring Slurm's accounting to the cluster file. Pure.
namespace hostler::slurm {

using Subjects = std::set<Subject>;

// `closed` are the accounts that may start no job.
Books wanted_books(const resolved::Cluster& cluster, const std::set<std::string>& closed);

// One line for each wanted subject that is missing or differs, from what is to what should be.
Strings differences(const Books& wanted, const Books& observed);

// Adds the missing QOS without settings. They need a process of their own, as sacctmgr reads the QOS list only once.
Strings qos_creations(const Books& wanted, const Books& observed);
// All else that removes the differences. Subjects with like changes share a command.
Strings changes(const Books& wanted, const Books& observed);

// What an earlier file declared and can go. An account or QOS that something undeclared relies on stays.
Subjects retired(const Books& wanted, const Books& observed, const Subjects& declared_earlier);
// One job blocks a whole command, so `singly` gives each subject its own.
Strings removals(const Subjects& retired, const Books& observed, bool singly);
// Slurm marks some of a user's associations in the default account, and later releases remove no marked one while
// others stay. No command unmarks one, so this SQL statement moves the mark to those that stay. Empty if none must.
std::string default_handover(const std::string& cluster, const Subjects& retired, const Books& observed);
// Keeps new jobs out of the associations whose removal waits for old ones.
Strings fences(const Subjects& retired, const Books& observed);

// What is neither wanted, nor on its way out, nor Slurm's own.
Subjects undeclared(const Books& wanted, const Books& observed, const Subjects& retired);

}  // namespace hostler::slurm
