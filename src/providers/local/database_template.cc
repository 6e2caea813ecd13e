#include "providers/local/database_template.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/crypto.h"
#include "base/database_sizes.h"
#include "base/error.h"
#include "base/machine_layout.h"
#include "base/process.h"

namespace hostler::local {
namespace {

// mariadb-install-db spends most of its time on help texts and views that slurmdbd never reads.
std::optional<std::string> system_tables_script() {
  for (const std::string stem : {"/usr/share/mariadb/mariadb_system_tables", "/usr/share/mysql/mysql_system_tables"}) {
    const auto tables = read_file_if_present(stem + ".sql");
    const auto rows = read_file_if_present(stem + "_data.sql");
    if (tables && rows) return "CREATE DATABASE mysql;\nUSE mysql;\nSET @auth_root_socket='root';\n" + *tables + *rows;
  }
  return std::nullopt;
}

// It may fail, as where a security module keeps the server out of the state folder.
bool make_template(const fs::path& server, const std::string& script, const fs::path& file) {
  const fs::path data = file.parent_path() / "data";
  fs::remove_all(file.parent_path());
  fs::create_directories(data);
  Strings command{server,
                  "--no-defaults",
                  "--bootstrap",
                  "--silent-startup",
                  fmt::format("--user={}", geteuid()),
                  "--datadir=" + data.string(),
                  "--tmpdir=" + data.string()};
  for (const std::string& option : kSandboxDatabase.options()) command.push_back("--" + option);
  if (!run({.argv = command, .input = script}).ok) return false;
  for (const char* mostly_zeros : {"ibdata1", "ib_logfile0"})
    run({.argv = {"fallocate", "--dig-holes", data / mostly_zeros}});
  const std::string archive = run_checked({.argv = {"tar", "--create", "--sparse", "--file=-", "-C", data, "."}});
  fs::remove_all(data);
  write_file(file, archive, {.durable = true});
  return true;
}

}  // namespace

void provide_database_template(const ClusterFolder& folder) {
  const fs::path own = folder.program().parent_path() / fs::path(layout::kDatabaseTemplate).filename();
  fs::remove(own);
  const auto server = find_program("mariadbd");
  const auto script = system_tables_script();
  if (!server || !script) return;
  const std::string release =
      fmt::format("{} {}", fs::last_write_time(*server).time_since_epoch().count(), fs::file_size(*server));
  const fs::path kept = folder.cache() / "database" / (fingerprint(release) + ".tar");
  fs::create_directories(folder.cache());
  const Fd lock = open_file(folder.cache() / "database.lock", O_RDWR | O_CREAT, 0600);
  checked(flock(lock.get(), LOCK_EX), "lock the cache");
  if (fs::exists(kept) || make_template(*server, *script, kept)) fs::copy_file(kept, own);
}

}  // namespace hostler::local
