#include "store/database.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include "base/error.h"
#include "base/side_effect.h"

namespace hostler {
namespace {

constexpr int kPatienceMilliseconds = 10'000;

Error damage(const std::string& path, const std::string& how) {
  return {ErrorKind::kFailed, fmt::format("the database {} is damaged: {}", path, how),
          "It has been left as it is. Put a copy in its place, or try sqlite3's `.recover`. If you move it away, "
          "`hostler import` makes up for a director's, and `hostler restore` for a steward's."};
}

void naming_a_full_disk(const SQLite::Database& connection, const std::function<void()>& write) {
  try {
    write();
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() != SQLITE_FULL) throw;
    throw Error(ErrorKind::kFailed, fmt::format("cannot write to {}: the disk is full", connection.getFilename()),
                "What was stored before is whole. Make room, and try again.");
  }
}

size_t version_of(SQLite::Database& connection) { return connection.execAndGet("PRAGMA user_version").getUInt(); }

void migrate(SQLite::Database& connection, const Strings& migrations) {
  const size_t version = version_of(connection);
  if (version == migrations.size()) return;
  SQLite::Transaction transaction(connection);
  for (size_t next = version; next < migrations.size(); ++next) connection.exec(migrations[next]);
  connection.exec(fmt::format("PRAGMA user_version = {}", migrations.size()));
  transaction.commit();
}

// A new one gets its name only with its tables, so that an empty one can be known for damaged.
std::string made_if_absent(const fs::path& path, const Strings& migrations) {
  // SQLite would discard the log of an empty file, and the log may be all that is left.
  if (fs::exists(path) && fs::file_size(path) == 0) throw damage(path, "the file is empty");
  if (fs::exists(path)) return path;
  const std::string draft = path.string() + ".new";
  fs::remove(draft);
  {
    SQLite::Database connection(draft, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    connection.exec("PRAGMA journal_mode = OFF");
    migrate(connection, migrations);
  }
  fs::rename(draft, path);
  return path;
}

}  // namespace

Database::Database(const fs::path& path, const Strings& migrations) try
    : connection_(made_if_absent(path, migrations), SQLite::OPEN_READWRITE, kPatienceMilliseconds) {
  const std::string finding = connection_.execAndGet("PRAGMA quick_check(1)").getString();
  if (finding != "ok") throw damage(path, std::string(trim(last_lines(finding, 1))));
  if (const size_t version = version_of(connection_); version > migrations.size()) {
    throw Error(ErrorKind::kFailed,
                fmt::format("{} has schema version {}, and this hostler knows only up to {}", path.string(), version,
                            migrations.size()),
                "Use the newer hostler that wrote it.");
  }
  connection_.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  migrate(connection_, migrations);
} catch (const SQLite::Exception& error) {
  if (error.getErrorCode() == SQLITE_CORRUPT || error.getErrorCode() == SQLITE_NOTADB) throw damage(path, error.what());
  throw Error(ErrorKind::kFailed, fmt::format("cannot open the database {}: {}", path.string(), error.what()));
}

void Database::transaction(const std::function<void()>& body) {
  const std::scoped_lock lock(mutex_);
  SQLite::Transaction transaction(connection_);
  uncommitted_.emplace();
  const auto end = absl::Cleanup([this] { uncommitted_.reset(); });
  body();
  std::optional<SideEffect> effect;
  if (!uncommitted_->empty()) effect.emplace(*uncommitted_);
  naming_a_full_disk(connection_, [&] { transaction.commit(); });
}

std::vector<Strings> Database::rows(SQLite::Statement& statement) {
  std::optional<SideEffect> effect;
  if (SideEffect::watched() && !trim(statement.getQuery()).starts_with("SELECT")) {
    if (uncommitted_) {
      *uncommitted_ += statement.getExpandedSQL() + "; ";
    } else {
      effect.emplace(statement.getExpandedSQL());
    }
  }
  std::vector<Strings> rows;
  naming_a_full_disk(connection_, [&] {
    while (statement.executeStep()) {
      Strings& row = rows.emplace_back();
      for (int i = 0; i < statement.getColumnCount(); ++i) row.push_back(statement.getColumn(i).getString());
    }
  });
  return rows;
}

}  // namespace hostler
