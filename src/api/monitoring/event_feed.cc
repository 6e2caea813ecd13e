#include "api/monitoring/event_feed.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "api/monitoring/webhook_message.h"
#include "base/json.h"
#include "director/views.h"

namespace hostler::api {
namespace {

using google::protobuf::util::TimeUtil;

constexpr int kMostOperations = 1000;
// An operation is stored a moment after the time that it bears, and a later one may get there first.
constexpr int64_t kSettlingMicroseconds = 500'000;

int64_t time_of(const rpc::Event& event) { return TimeUtil::TimestampToMicroseconds(event.time()); }

}  // namespace

EventFeed::EventFeed(Webhook webhook, Database& database, director::Store& store, StewardEvents steward_events)
    : webhook_(std::move(webhook)), database_(database), store_(store), steward_events_(std::move(steward_events)) {
  for (const Strings& row : database_.query(
           "SELECT cluster_uid, operations, steward FROM webhook_cursors WHERE webhook = ?", webhook_.name()))
    cursors_[row[0]] = {std::stoll(row[1]), std::stoll(row[2])};
}

void EventFeed::store(const std::string& uid, const Cursor& cursor) {
  database_.query("INSERT OR REPLACE INTO webhook_cursors VALUES (?, ?, ?, ?)", webhook_.name(), uid, cursor.operations,
                  cursor.steward);
}

void EventFeed::look_for_clusters() {
  const int64_t added = TimeUtil::TimestampToMicroseconds(webhook_.create_time());
  for (const director::RecordPtr& record : store_.find({webhook_.project(), "", webhook_.cluster()})) {
    if (cursors_.contains(record->uid())) continue;
    store(record->uid(), {added, added});
    cursors_[record->uid()] = {added, added};
  }
}

void EventFeed::drain(const Send& send) {
  for (auto entry = cursors_.begin(); entry != cursors_.end();) {
    auto& [uid, cursor] = *entry;
    const director::RecordPtr record = store_.cluster(uid);
    const bool all_told = drain_cluster(uid, record, cursor, send);
    if (all_told) cursor.told = record;
    if (all_told && !record) {
      database_.query("DELETE FROM webhook_cursors WHERE webhook = ? AND cluster_uid = ?", webhook_.name(), uid);
      entry = cursors_.erase(entry);
    } else {
      ++entry;
    }
  }
}

std::vector<Operation> EventFeed::operations_of(const std::string& uid, bool exists) {
  if (exists) return store_.operations(uid, kMostOperations);
  std::vector<Operation> operations;
  for (const Strings& row :
       database_.query("SELECT record FROM operations WHERE record ->> '$.clusterUid' = ? ORDER BY sequence", uid))
    operations.push_back(from_json<Operation>(row[0]));
  return operations;
}

std::vector<EventFeed::Pending> EventFeed::ask_steward(const director::Record& record, Cursor& cursor) {
  const auto start = Clock::now();
  std::vector<Pending> pending;
  if (start < cursor.next_question || record.stopped() || (record.busy && record.last.verb() == "delete"))
    return pending;
  try {
    const rpc::EventList list = steward_events_(record, TimeUtil::MicrosecondsToTimestamp(cursor.steward));
    for (const rpc::Event& event : list.events()) pending.push_back({event, &Cursor::steward});
    cursor.pause = {};
  } catch (const Error&) {
    // It keeps its events. One that hangs must leave most of the time to the other clusters, and each try may be a
    // login that a host refuses.
    cursor.pause = std::clamp<Clock::duration>(2 * cursor.pause, 1s, 1min);
    cursor.next_question = Clock::now() + std::max(cursor.pause, 5 * (Clock::now() - start));
  }
  return pending;
}

bool EventFeed::drain_cluster(const std::string& uid, const director::RecordPtr& record, Cursor& cursor,
                              const Send& send) {
  std::vector<Pending> pending = record ? ask_steward(*record, cursor) : std::vector<Pending>();
  ClusterRef cluster = record ? record->ref() : ClusterRef();
  // Where an operation is too young to tell, so is all that follows it.
  int64_t held_from = INT64_MAX;
  if (!record || record != cursor.told) {
    const int64_t settled = TimeUtil::TimestampToMicroseconds(timestamp_now()) - kSettlingMicroseconds;
    const std::vector<Operation> operations = operations_of(uid, record != nullptr);
    if (!record && !operations.empty())
      cluster = {operations.back().project(), operations.back().location(), operations.back().cluster()};
    for (const rpc::Event& event : director::operation_events(operations)) {
      if (time_of(event) <= cursor.operations) continue;
      pending.push_back({event, &Cursor::operations});
      if (time_of(event) > settled) held_from = std::min(held_from, time_of(event));
    }
  }
  std::ranges::stable_sort(pending, {}, [](const Pending& one) { return time_of(one.event); });

  for (const auto& [event, position] : pending) {
    if (time_of(event) >= held_from) break;
    const bool wanted = event.warning() || !webhook_.warnings_only();
    const char source = position == &Cursor::steward ? 's' : 'o';
    if (wanted) send(webhook_message(cluster, fmt::format("{}-{}{}", uid, source, time_of(event)), event));
    cursor.*position = time_of(event);
    if (wanted || &event == &pending.back().event) store(uid, cursor);
  }
  return held_from == INT64_MAX;
}

}  // namespace hostler::api
