#include "director/recovery.h"

#include <fmt/core.h>

#include "director/backup_file.h"
#include "director/lookup.h"
#include "providers/takeover.h"

namespace hostler::director {
namespace {

// The uid names folders of the director's.
void require_sound_uid(const resolved::Cluster& cluster) {
  if (cluster.uid().empty() || cluster.uid().find_first_not_of("0123456789abcdef") != std::string::npos)
    throw Error(ErrorKind::kInvalid, quote(cluster.uid()) + " is not the id of a cluster");
}

}  // namespace

RecordPtr Recovery::namesake_of(const stored::Cluster& cluster) const {
  if (RecordPtr same = store_.cluster(cluster.resolved().uid())) return same;
  const auto found = store_.find({cluster.project(), cluster.location(), cluster.resolved().name()});
  return found.empty() ? nullptr : found.front();
}

rpc::BackupFile Recovery::back_up(const Record& record, const fs::path& file) {
  if (fs::exists(file)) throw Error(ErrorKind::kInvalid, file.string() + " exists already", "Name a new file.");
  const StewardClient steward = inspector_.steward_for(record, features::kBackups);
  // No deploy begins meanwhile, and no other backup takes this one's place on the controller.
  const auto held = operations_.lock(record.ref().name);
  fetch_backup(steward, require_cluster(store_, record.ref())->cluster, file);
  // Whoever backs up expects to find Slurm as it was.
  poll_until(1min, [&] { return steward.fresh_status().slurm_ready(); });
  rpc::BackupFile made;
  made.set_path(file);
  made.set_bytes(static_cast<int64_t>(fs::file_size(file)));
  made.set_cluster(record.ref().name);
  made.set_time(unix_seconds());
  return made;
}

rpc::BackupFile Recovery::inspect(const fs::path& file) const {
  const Backup backup = read_backup(file);
  rpc::BackupFile found;
  found.set_path(file);
  found.set_bytes(static_cast<int64_t>(fs::file_size(file)));
  found.set_cluster(backup.cluster.resolved().name());
  found.set_time(backup.time);
  found.set_replaces(namesake_of(backup.cluster) != nullptr);
  return found;
}

api::Operation Recovery::restore(const fs::path& file, const resolved::Owner& director) {
  stored::Cluster cluster = read_backup(file).cluster;
  require_sound_uid(cluster.resolved());
  // What was to go then may be in use again.
  cluster.clear_dropped_storage();
  cluster.clear_dropped_hosts();
  const auto held = operations_.lock(cluster.resolved().name());
  if (const RecordPtr present = namesake_of(cluster)) {
    require_not_deleted(*present);
    if (present->busy && present->last.backup_file() == file) return operations_.current(present->last);
    operations_.overtake(present->uid(), "a backup is being restored");
    cluster = require_cluster(store_, present->ref())->cluster;
  }
  cluster.mutable_resolved()->mutable_owner()->set_ssh_public_key(director.ssh_public_key());
  api::Operation operation;
  operation.set_verb("restore");
  operation.set_backup_file(file);
  return operations_.begin(cluster, operation);
}

void Recovery::require_unknown(const resolved::Cluster& cluster) const {
  if (store_.cluster(cluster.uid()))
    throw Error(ErrorKind::kAlreadyExists, fmt::format("this director has {} already", cluster.name()));
}

rpc::Imported Recovery::take_back(resolved::Cluster sketch, const resolved::Owner& director) {
  require_unknown(sketch);
  find_controller(sketch, site_, [this](const std::string& uid) { return store_.cluster(uid) != nullptr; });
  stored::Cluster cluster = deposited_record(StewardClient(make_provider(sketch, site_), 15s));
  require_sound_uid(cluster.resolved());
  confine_to(sketch, *cluster.mutable_resolved(), site_);
  // They may have gone since, or be another cluster's by now.
  cluster.clear_dropped_storage();
  cluster.clear_dropped_hosts();
  const auto held = operations_.lock(sketch.name());
  require_unknown(cluster.resolved());
  if (namesake_of(cluster)) {
    throw Error(ErrorKind::kAlreadyExists, fmt::format("this director has another cluster called {}", sketch.name()),
                "Delete that one, or set HOSTLER_HOME to another folder.");
  }
  api::Operation operation;
  operation.set_verb("import");
  operations_.begin(cluster, operation);
  for (const auto& progress : operations_.under_way(cluster.resolved().uid())) progress->await_done(10s);

  rpc::Imported imported;
  imported.set_project(cluster.project());
  imported.set_location(cluster.location());
  *imported.mutable_spec() = cluster.spec();
  imported.set_skip_scripts(cluster.skip_scripts());
  imported.set_trusts_director(cluster.resolved().owner().ssh_public_key() == director.ssh_public_key());
  return imported;
}

}  // namespace hostler::director
