#include "api/access/audit.h"

#include "base/json.h"
#include "base/log.h"

namespace hostler::api {
namespace {

constexpr int kFirstError = 400;
constexpr int kRefusalsPerMinute = 600;
constexpr int kKeptOfEachKind = 100'000;
constexpr int kEntriesBetweenTrims = 1000;
constexpr size_t kLongestText = 300;

void shorten(std::string& text) {
  text = printable(std::string_view(text).substr(0, std::min(kLongestText, text.find('\n'))));
}

}  // namespace

bool Audit::admit_refusal() {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() - minute_start_ > 1min) {
    minute_start_ = Clock::now();
    refusals_this_minute_ = 0;
  }
  if (++refusals_this_minute_ == kRefusalsPerMinute + 1)
    log("more than {} requests were refused in a minute; the rest of them are not audited", kRefusalsPerMinute);
  return refusals_this_minute_ <= kRefusalsPerMinute;
}

void Audit::record(AuditEntry entry) {
  const int refused = entry.status() >= kFirstError ? 1 : 0;
  if (refused == 1 && !admit_refusal()) return;
  *entry.mutable_time() = timestamp_now();
  for (std::string* text : {entry.mutable_project(), entry.mutable_target(), entry.mutable_detail()}) shorten(*text);
  try {
    const auto rows = database_.query("INSERT INTO audit VALUES (NULL, ?, ?, ?) RETURNING sequence % ?", refused,
                                      entry.project(), to_json(entry), kEntriesBetweenTrims);
    if (rows.at(0).at(0) != "0") return;
    for (const int kind : {0, 1}) {
      database_.query(R"(DELETE FROM audit WHERE refused = ?1 AND sequence <= (
                           SELECT sequence FROM audit WHERE refused = ?1 ORDER BY 1 DESC LIMIT 1 OFFSET ?2))",
                      kind, kKeptOfEachKind);
    }
  } catch (const std::exception& error) {
    log("cannot audit {} of {} by {}: {}", entry.action(), entry.target(), entry.caller(), error.what());
  }
}

AuditLog Audit::newest(int limit, const std::string& project) {
  AuditLog log;
  for (const Strings& row : database_.query(R"(
         SELECT record FROM (SELECT * FROM audit WHERE ?1 IN ('', project) ORDER BY sequence DESC LIMIT ?2)
         ORDER BY sequence)",
                                            project, limit)) {
    *log.add_entries() = from_json<AuditEntry>(row[0]);
  }
  return log;
}

}  // namespace hostler::api
