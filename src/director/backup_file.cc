#include "director/backup_file.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/backup_format.h"
#include "base/json.h"
#include "base/process.h"
#include "base/side_effect.h"
#include "director/steward_call.h"
#include "director/steward_features.h"
#include "proto/recovery.grpc.pb.h"

namespace hostler::director {
namespace {

using Stub = rpc::Recovery::Stub;

std::string member_of(const fs::path& file, const Strings& choice) {
  Command tar{.argv = {"tar", "--extract", "--gzip", "--to-stdout", "--file=-"}, .input_file = file, .timeout = 9min};
  tar.argv.insert(tar.argv.end(), choice.begin(), choice.end());
  const RunResult read = run(tar);
  if (read.ok) return read.out;
  throw Error(ErrorKind::kInvalid, fmt::format("{} is not a whole backup of hostler's: {}", file.string(),
                                               printable(split(trim(read.err), '\n').front())));
}

stored::Cluster record_from(const std::string& json, const std::string& source) {
  try {
    return from_json<stored::Cluster>(json);
  } catch (const Error& error) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("this hostler cannot read the cluster in {}: {}", source, error.what()),
                "If a newer hostler wrote it, use that one.");
  }
}

rpc::DirectorsRecord as_message(const stored::Cluster& cluster) {
  rpc::DirectorsRecord record;
  record.set_json(to_json(cluster));
  return record;
}

}  // namespace

Backup read_backup(const fs::path& file) {
  if (!fs::is_regular_file(file)) throw Error(ErrorKind::kInvalid, "there is no file " + file.string());
  Strings label = split(member_of(file, {"--occurrence", backup::kLabel}), '\n');
  label.resize(2);
  if (parse_int(label[0]) != backup::kFormat) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("{} has the format {}, and this hostler knows only {}", file.string(), quote(label[0]),
                            backup::kFormat),
                "Use the newer hostler that wrote it.");
  }
  // This time tar reads to the end, where gzip has its checksum.
  return {record_from(member_of(file, {backup::kRecord}), file), parse_int(label[1]).value_or(0)};
}

void fetch_backup(const StewardClient& steward, const stored::Cluster& cluster, const fs::path& file) {
  const fs::path draft = file.string() + ".part";
  fs::remove(draft);
  const Fd output = open_file(draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
  const auto tidy = absl::Cleanup([&] { unlink(draft.c_str()); });
  steward.ask(&Stub::MakeBackup, as_message(cluster), 10min);
  for (rpc::BackupPiece wanted;;) {
    const rpc::BackupPiece piece = steward.ask(&Stub::ReadBackup, wanted, 5min);
    if (piece.data().empty()) break;
    write_all(output.get(), piece.data());
    wanted.set_offset(wanted.offset() + std::ssize(piece.data()));
  }
  checked(fsync(output.get()), "write " + file.string());
  // A restore acts on the record with the user's rights, so a controller must have no say in it.
  if (!same_message(read_backup(draft).cluster, cluster))
    throw Error(ErrorKind::kFailed, "the controller has put another cluster in the backup");
  fs::rename(draft, file);
}

void send_backup(const StewardClient& steward, const fs::path& file, const std::string& operation) {
  const SideEffect effect("send the backup");
  const Fd input = open_file(file, O_RDONLY);
  rpc::BackupPiece piece;
  piece.set_operation(operation);
  do {
    piece.set_offset(piece.offset() + std::ssize(piece.data()));
    piece.set_data(read_all(input.get(), backup::kPieceBytes));
  } while (!steward.ask(&Stub::Restore, piece, 1h).taken());
}

void deposit_record(const StewardClient& steward, const stored::Cluster& cluster) {
  if (!features::kBackups.is_in(steward.status())) return;
  const SideEffect effect("deposit the record");
  steward.ask(&Stub::KeepRecord, as_message(cluster), 1min);
}

stored::Cluster deposited_record(const StewardClient& steward) {
  const bool is_older = !features::kBackups.is_in(steward.fresh_status());
  const std::string json = is_older ? "" : steward.ask(&Stub::GetRecord, google::protobuf::Empty(), 1min).json();
  if (!json.empty()) return record_from(json, "the controller");
  throw Error(ErrorKind::kWrongState, "the controller has no copy of the cluster's record",
              "An older hostler deployed it, or its first deploy did not get that far.");
}

}  // namespace hostler::director
