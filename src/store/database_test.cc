#include "store/database.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace hostler {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kFirst = "CREATE TABLE t (a TEXT)";
constexpr const char* kSecond = "ALTER TABLE t ADD COLUMN b TEXT DEFAULT 'new'";

class DatabaseTest : public testing::Test {
 protected:
  TemporaryFolder folder_;
  fs::path file_ = folder_.path() / "db";
};

TEST_F(DatabaseTest, MigratesOlderDataAndRefusesNewer) {
  Database(file_, {kFirst}).query("INSERT INTO t VALUES (?)", "it's kept");
  EXPECT_EQ(Database(file_, {kFirst, kSecond}).query("SELECT a, b FROM t"),
            (std::vector<Strings>{{"it's kept", "new"}}));
  EXPECT_THAT([&] { return Database(file_, {kFirst}); }, ThrowsMessage<Error>(HasSubstr("schema version 2")));
}

TEST_F(DatabaseTest, FailedMigrationChangesNothing) {
  Database(file_, {kFirst}).query("INSERT INTO t VALUES ('x')");
  EXPECT_THROW(Database(file_, {kFirst, kSecond, "not sql"}), Error);
  EXPECT_EQ(Database(file_, {kFirst}).query("SELECT * FROM t"), (std::vector<Strings>{{"x"}}));
}

TEST_F(DatabaseTest, DamagedFileIsReportedAndKept) {
  Database(file_, {kFirst}).query("INSERT INTO t VALUES (zeroblob(20000))");
  const std::string whole = read_file(file_);
  constexpr size_t kPage = 4096;
  const std::string junk(kPage, 'j');
  for (const std::string& damaged :
       {junk, std::string(), whole.substr(0, 2 * kPage), std::string(whole).replace(kPage, kPage, junk)}) {
    write_file(file_, damaged);
    EXPECT_THAT([&] { return Database(file_, {kFirst}); },
                ThrowsMessage<Error>(HasSubstr(file_.string() + " is damaged")));
    EXPECT_EQ(read_file(file_), damaged);
  }
}

TEST_F(DatabaseTest, NewFileIsWholeOrAbsent) {
  EXPECT_THROW(Database(file_, {kFirst, "not sql"}), Error);
  EXPECT_FALSE(fs::exists(file_));
  EXPECT_EQ(Database(file_, {kFirst}).query("SELECT count(*) FROM t")[0][0], "0");
}

}  // namespace
}  // namespace hostler
