#include "store/database.h"

#include <fmt/core.h>

#include "base/error.h"

namespace hostler {

Database::Database(const fs::path& path, const Strings& migrations) try
    : connection_(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, 10'000) {
  migrate(migrations);
} catch (const SQLite::Exception& error) {
  throw Error(ErrorKind::kFailed, fmt::format("cannot open the database {}: {}", path.string(), error.what()));
}

void Database::migrate(const Strings& migrations) {
  const size_t version = connection_.execAndGet("PRAGMA user_version").getUInt();
  if (version > migrations.size()) {
    throw Error(ErrorKind::kFailed,
                fmt::format("{} has schema version {}, and this hostler knows only up to {}", connection_.getFilename(),
                            version, migrations.size()),
                "Use the newer hostler that wrote it.");
  }
  connection_.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  if (version == migrations.size()) return;
  transaction([&] {
    for (size_t next = version; next < migrations.size(); ++next) connection_.exec(migrations[next]);
    connection_.exec(fmt::format("PRAGMA user_version = {}", migrations.size()));
  });
}

void Database::transaction(const std::function<void()>& body) {
  const std::scoped_lock lock(mutex_);
  SQLite::Transaction transaction(connection_);
  body();
  transaction.commit();
}

std::vector<Strings> Database::rows(SQLite::Statement& statement) {
  std::vector<Strings> rows;
  while (statement.executeStep()) {
    Strings& row = rows.emplace_back();
    for (int i = 0; i < statement.getColumnCount(); ++i) row.push_back(statement.getColumn(i).getString());
  }
  return rows;
}

}  // namespace hostler
