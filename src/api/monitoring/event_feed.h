#pragma once

#include <functional>
#include <map>

#include "base/time.h"
#include "director/store.h"
#include "proto/webhooks.pb.h"

namespace hostler::api {

// A steward's events after a time, oldest first. Throws if it does not answer.
using StewardEvents = std::function<rpc::EventList(const director::Record&, const google::protobuf::Timestamp& after)>;

// The events that one webhook has yet to be sent. It stores how far it has come with each cluster's operations, and
// apart from that with its steward, which has a clock of its own.
class EventFeed {
 public:
  using Send = std::function<void(const WebhookMessage&)>;

  EventFeed(Webhook webhook, Database& database, director::Store& store, StewardEvents steward_events);

  // Notes new clusters, so that their operations are told even if they are gone by then.
  void look_for_clusters();
  // Each cluster's in order. If `send` throws, so does this, and the next call starts with that message.
  void drain(const Send& send);

 private:
  // Times are in microseconds.
  struct Cursor {
    int64_t operations = 0;
    int64_t steward = 0;
    // All operations of the cluster, as this record has it, have been told.
    director::RecordPtr told;
    Clock::time_point next_question;
    Clock::duration pause{};
  };

  struct Pending {
    rpc::Event event;
    int64_t Cursor::* position;
  };

  // Returns whether all that is known of the operations has been told.
  bool drain_cluster(const std::string& uid, const director::RecordPtr& record, Cursor& cursor, const Send& send);
  std::vector<api::Operation> operations_of(const std::string& uid, bool exists);
  std::vector<Pending> ask_steward(const director::Record& record, Cursor& cursor);
  void store(const std::string& uid, const Cursor& cursor);

  Webhook webhook_;
  Database& database_;
  director::Store& store_;
  StewardEvents steward_events_;
  // By the clusters' uids.
  std::map<std::string, Cursor> cursors_;
};

}  // namespace hostler::api
