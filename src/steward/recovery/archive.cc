#include "steward/recovery/archive.h"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "base/backup_format.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/machine_layout.h"
#include "base/process.h"
#include "base/side_effect.h"

namespace hostler::steward {
namespace {

constexpr const char* kOwnDatabase = "steward.db";
constexpr const char* kRestoredKey = "restored";

// Folders of the controller's state, with their owners.
constexpr std::array<std::pair<const char*, const char*>, 2> kSlurmsFolders{
    {{"slurm", "slurm:"}, {"database", "mysql:"}}};

// All are in the steward's own folder, which is closed to others.
fs::path own(const char* name) { return fs::path(layout::kState) / "steward" / name; }
fs::path outgoing() { return own("backup.tar.gz"); }
fs::path incoming() { return own("restore.tar.gz"); }
fs::path staged() { return own("restore"); }

fs::path empty_draft(const char* name) {
  fs::remove_all(own(name));
  make_folder(own(name), 0700);
  return own(name);
}

// The machines that it knew may have gone, or been replaced, so it knows none, and awaits the director's cluster.
void fit_to_this_controller(State& restored, State& present) {
  rpc::Secrets secrets = present.secrets();
  // Daemons that run already keep their keys. The controller's agent has its certificate from the present authority.
  if (!present.cluster(State::kActive)) {
    const rpc::Secrets saved = restored.secrets();
    secrets.set_slurm_key(saved.slurm_key());
    secrets.set_ssh_host_private_key(saved.ssh_host_private_key());
    secrets.set_ssh_host_public_key(saved.ssh_host_public_key());
  }
  restored.set_value("secrets", to_json(secrets));
  restored.database().query("DELETE FROM machines");
  restored.database().query("DELETE FROM settings WHERE key IN (?, ?) OR key LIKE 'parking.%'", State::kWanted,
                            State::kActive);
}

void move_slurms_folders() {
  for (const auto& [name, owner] : kSlurmsFolders) {
    if (!fs::exists(staged() / name)) continue;
    const SideEffect effect(fmt::format("restore the folder {}", name));
    run_checked({.argv = {"chown", "-hR", owner, staged() / name}, .timeout = 1h});
    fs::remove_all(fs::path(layout::kState) / name);
    fs::rename(staged() / name, fs::path(layout::kState) / name);
  }
  fs::remove_all(staged());
}

}  // namespace

void make_backup(const std::string& record, State& state, Recess& recess) {
  recess.during(3min, [&] {
    const fs::path draft = empty_draft("backup.new");
    write_file(draft / backup::kLabel, fmt::format("{}\n{}\n", backup::kFormat, unix_seconds()));
    write_file(draft / backup::kRecord, record);
    state.database().query("VACUUM INTO ?", (draft / kOwnDatabase).string());
    Strings tar{"tar",        "--create",     "--use-compress-program=gzip -1",
                "--file",     outgoing(),     "-C",
                draft,        backup::kLabel, backup::kRecord,
                kOwnDatabase, "-C",           layout::kState};
    for (const auto& [name, owner] : kSlurmsFolders) tar.emplace_back(name);
    const RunResult packed = run({.argv = tar, .timeout = 9min});
    fs::remove_all(draft);
    if (packed.ok) return;
    fs::remove(outgoing());
    throw Error(ErrorKind::kFailed, fmt::format("the controller cannot pack its state: tar {}: {}",
                                                packed.exit_description, printable(trim(last_lines(packed.err, 3)))));
  });
  state.save({}, {make_event("steward", "stopped Slurm's daemons for a moment, to make a backup")});
}

rpc::BackupPiece read_backup(int64_t offset) {
  const Fd file = open_file(outgoing(), O_RDONLY);
  lseek(file.get(), offset, SEEK_SET);
  rpc::BackupPiece piece;
  piece.set_data(read_all(file.get(), backup::kPieceBytes));
  if (piece.data().empty()) fs::remove(outgoing());
  return piece;
}

void receive_backup(const rpc::BackupPiece& piece) {
  const Fd file = open_file(incoming(), O_WRONLY | O_CREAT | (piece.offset() == 0 ? O_TRUNC : 0), 0600);
  lseek(file.get(), piece.offset(), SEEK_SET);
  write_all(file.get(), piece.data());
}

void stage_restore(const std::string& operation, State& state) {
  const fs::path draft = empty_draft("restore.new");
  run_checked(
      {.argv = {"tar", "--extract", "--gzip", "--no-same-owner", "--file", incoming(), "-C", draft}, .timeout = 1h});
  {
    State restored(draft / kOwnDatabase);
    fit_to_this_controller(restored, state);
    restored.set_value(kRestoredKey, operation);
    restored.save({}, {make_event("steward", "was restored from a backup")});
  }
  run_checked({.argv = {"sync", "--file-system", draft}, .timeout = 1h});
  const SideEffect effect("stage the restore");
  fs::remove_all(staged());
  fs::rename(draft, staged());
}

bool restore_own_database(const fs::path& file) {
  if (fs::exists(staged() / kOwnDatabase)) {
    const SideEffect effect("restore the steward's database");
    fs::remove(incoming());
    for (const char* ending : {"-wal", "-shm"}) fs::remove(file.string() + ending);
    fs::rename(staged() / kOwnDatabase, file);
  }
  return fs::exists(staged());
}

void restore_slurm(Recess& recess) {
  // Slurm must not start on a part of its state, so this does not give up.
  recess.during(std::chrono::days(365), [] {
    while (fs::exists(staged())) {
      try {
        move_slurms_folders();
      } catch (const std::exception& error) {
        log("cannot restore Slurm's state: {}", error.what());
        std::this_thread::sleep_for(5s);
      }
    }
  });
}

bool has_taken_restore(const std::string& operation, State& state) { return state.value(kRestoredKey) == operation; }

bool was_ever_restored(State& state) { return state.value(kRestoredKey).has_value(); }

}  // namespace hostler::steward
