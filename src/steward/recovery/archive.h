#pragma once

#include "proto/recovery.pb.h"
#include "steward/recovery/recess.h"
#include "steward/state.h"

// The controller's side of a backup and of a restore.
namespace hostler::steward {

void make_backup(const std::string& record, State& state, Recess& recess);
rpc::BackupPiece read_backup(int64_t offset);

// A restore has these steps. One that a steward's end cuts short is begun again by the next steward, or the director.
void receive_backup(const rpc::BackupPiece& piece);
// Unpacks it aside. The steward must then end.
void stage_restore(const std::string& operation, State& state);
// Before the steward opens its database. Returns whether a restore is under way.
bool restore_own_database(const fs::path& file);
void restore_slurm(Recess& recess);

bool has_taken_restore(const std::string& operation, State& state);
bool was_ever_restored(State& state);

}  // namespace hostler::steward
