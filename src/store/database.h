#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/text.h"

namespace hostler {

// A SQLite file that any thread may use. A commit is on the disk when it returns.
class Database {
 public:
  // The schema's version is the number of migrations applied. A released migration is never edited.
  // A damaged file is refused, and left as it is.
  Database(const fs::path& path, const Strings& migrations);

  // Every row, with each column as text.
  template <typename... Values>
  std::vector<Strings> query(const char* sql, const Values&... values) {
    const std::scoped_lock lock(mutex_);
    SQLite::Statement statement(connection_, sql);
    int index = 0;
    (statement.bind(++index, values), ...);
    static_cast<void>(index);
    return rows(statement);
  }

  // Everything that `body` writes is stored, or nothing. Other threads wait meanwhile.
  void transaction(const std::function<void()>& body);

 private:
  std::vector<Strings> rows(SQLite::Statement& statement);

  std::recursive_mutex mutex_;
  SQLite::Database connection_;
  // What the open transaction has written, for its crash points.
  std::optional<std::string> uncommitted_;
};

}  // namespace hostler
