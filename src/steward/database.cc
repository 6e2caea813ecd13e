#include "steward/database.h"

#include <fmt/core.h>

#include "base/database_sizes.h"
#include "base/machine_layout.h"
#include "base/machine_settings.h"
#include "base/process.h"
#include "base/side_effect.h"
#include "slurm/config.h"
#include "steward/daemons.h"

namespace hostler::steward {
namespace {

constexpr const char* kDatabaseHome = "/var/lib/hostler/database";
constexpr const char* kDatabaseOptions = "/etc/mysql/hostler.cnf";

// What differs between a sandbox and a real machine.
struct Site {
  std::string section;
  std::string run_folder;
  std::string options_file;
  std::string grants_file;
  DatabaseSizes sizes;

  std::string socket() const { return run_folder + "/mysqld.sock"; }
};

Site sandbox_site() { return {"mariadbd", "/run/mysqld", kDatabaseOptions, "/etc/mysql/grants.sql", kSandboxDatabase}; }

Site private_site() {
  const fs::path folder = fs::path(layout::kProgram).parent_path();
  return {"mysqld",
          fs::path(layout::kRun) / "database",
          folder / "database.cnf",
          folder / "grants.sql",
          {.log_mib = 32, .pool_mib = 512}};
}

std::string database_options(const Site& site) {
  return fmt::format(R"([{section}]
datadir={home}/data
socket={socket}
pid-file={run}/mysqld.pid
skip-networking
{sizes}
innodb-lock-wait-timeout=900
key-buffer-size=64K
aria-pagecache-buffer-size=1M
loose-innodb-snapshot-isolation=OFF
)",
                     fmt::arg("section", site.section), fmt::arg("home", kDatabaseHome),
                     fmt::arg("socket", site.socket()), fmt::arg("run", site.run_folder),
                     fmt::arg("sizes", join(site.sizes.options(), "\n")));
}

// Built aside, so that the data folder is whole or absent. The installer syncs much, so it works in memory.
std::string database_installer() {
  return fmt::format(R"(set -e
cd {home}
[ ! -d data ] || exit 0
draft=/run/mysqld/new
rm -rf new $draft
if [ -r {template} ]; then
  mkdir new
  tar --extract --file={template} -C new
else
  mariadb-install-db --defaults-file={options} --datadir=$draft --skip-test-db --skip-name-resolve
  rm -f $draft/ibtmp1
  mv $draft new
fi
find new -type f -exec sync {{}} +
mv new data
)",
                     fmt::arg("home", kDatabaseHome), fmt::arg("options", kDatabaseOptions),
                     fmt::arg("template", layout::kDatabaseTemplate));
}

// A real machine's /run may be small, and its MariaDB of any release.
std::string plain_installer(const Site& site, const DatabasePrograms& programs) {
  return fmt::format(R"(set -e
cd {home}
[ ! -d data ] || exit 0
rm -rf new
{installer} --defaults-file={options} --datadir={home}/new --skip-test-db --skip-name-resolve
find new -type f -exec sync {{}} +
mv new data
)",
                     fmt::arg("home", kDatabaseHome), fmt::arg("installer", programs.installer),
                     fmt::arg("options", site.options_file));
}

void add_server(rpc::Orders& orders, const Site& site, const std::string& program, const std::string& installer) {
  // slurmdbd would make the database, but with MariaDB 11.8's client library it then ends.
  add_file(orders, site.grants_file,
           fmt::format("CREATE USER IF NOT EXISTS slurm@localhost IDENTIFIED VIA unix_socket;\n"
                       "CREATE DATABASE IF NOT EXISTS {0};\n"
                       "GRANT ALL ON {0}.* TO slurm@localhost;\n",
                       slurm::kDatabaseName),
           0644);
  rpc::Daemon& daemon = add_daemon(orders, "mariadb",
                                   {program, "--defaults-file=" + site.options_file, "--init-file=" + site.grants_file},
                                   layout::kDatabaseUid);
  for (const std::string& word : Strings{"sh", "-c", installer}) daemon.add_prepare_command(word);
  daemon.set_socket(site.socket());
  daemon.set_greets(true);
}

void add_folders(rpc::Orders& orders, const Site& site) {
  add_folder(orders, kDatabaseHome, 0700, layout::kDatabaseUid);
  add_folder(orders, site.run_folder, 0755, layout::kDatabaseUid);
}

}  // namespace

DatabasePrograms find_database_programs() {
  if (find_program("mariadbd")) return {};
  // Red Hat's, of Rocky 9 and of Rocky 8.
  if (fs::exists("/usr/libexec/mariadbd")) return {.server = "/usr/libexec/mariadbd"};
  return {.server = find_program("mysqld").value_or("/usr/libexec/mysqld"),
          .installer = "mysql_install_db",
          .loads_socket_plugin = true};
}

void add_database(rpc::Orders& orders) {
  const Site site = sandbox_site();
  add_folders(orders, site);
  add_folder(orders, "/etc/mysql", 0755);
  add_file(orders, site.options_file, database_options(site), 0644);
  add_server(orders, site, "mariadbd", database_installer());
}

std::string add_private_database(rpc::Orders& orders, const DatabasePrograms& programs) {
  const Site site = private_site();
  add_folders(orders, site);
  add_file(orders, site.options_file,
           database_options(site) + (programs.loads_socket_plugin ? "plugin-load-add=auth_socket\n" : ""), 0644);
  add_server(orders, site, programs.server, plain_installer(site, programs));
  return site.socket();
}

RunResult run_statement(const std::string& statement) {
  const SideEffect effect(statement);
  const Site site = machine_settings() ? private_site() : sandbox_site();
  const AccountIds slurm = slurm_account();
  return run({.argv = {find_program("mariadb") ? "mariadb" : "mysql", "--no-defaults", "--socket=" + site.socket(),
                       "--user=slurm", slurm::kDatabaseName},
              .uid = slurm.uid,
              .gid = slurm.gid,
              .input = statement});
}

}  // namespace hostler::steward
