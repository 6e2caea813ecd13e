#include "director/stopping.h"

#include "director/lookup.h"

namespace hostler::director {
namespace {

RecordPtr as_it_is_now(const Store& store, const Record& asked) {
  RecordPtr record = require_cluster(store, asked.ref());
  require_not_deleted(*record);
  return record;
}

api::Operation begin(Operations& operations, const Record& record, const char* verb) {
  api::Operation operation;
  operation.set_verb(verb);
  return operations.begin(record.cluster, operation);
}

}  // namespace

api::Operation stop_cluster(Store& store, Operations& operations, Inspector& inspector, const Record& asked) {
  require_not_deleted(asked);
  // The steward has the nodes to delete. After a stop that failed, it may have done that and gone.
  if (asked.last.verb() != "stop") inspector.steward_for(asked, features::kStopping);
  const auto held = operations.lock(asked.ref().name);
  const RecordPtr record = as_it_is_now(store, asked);
  if (record->stopped()) return operations.current(record->last);
  operations.overtake(record->uid(), "the cluster is being stopped");
  return begin(operations, *as_it_is_now(store, asked), "stop");
}

api::Operation start_cluster(Store& store, Operations& operations, const Record& asked) {
  const auto held = operations.lock(asked.ref().name);
  const RecordPtr record = as_it_is_now(store, asked);
  // Any other operation that is under way brings the cluster up.
  if (record->busy && record->last.verb() != "stop") return operations.current(record->last);
  return begin(operations, *record, "start");
}

}  // namespace hostler::director
