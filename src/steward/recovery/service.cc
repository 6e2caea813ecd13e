#include "steward/recovery/service.h"

#include <unistd.h>

#include "base/log.h"
#include "net/rpc.h"
#include "proto/recovery.grpc.pb.h"
#include "steward/recovery/archive.h"

namespace hostler::steward {
namespace {

using google::protobuf::Empty;
using grpc::ServerContext;
using grpc::Status;

constexpr const char* kRecordKey = "director's record";

class RecoveryService : public rpc::Recovery::Service {
 public:
  RecoveryService(State& state, Recess& recess) : state_(state), recess_(recess) {}

  Status KeepRecord(ServerContext*, const rpc::DirectorsRecord* record, Empty*) override {
    return answer([&] {
      if (state_.value(kRecordKey) != record->json()) state_.set_value(kRecordKey, record->json());
    });
  }

  Status GetRecord(ServerContext*, const Empty*, rpc::DirectorsRecord* reply) override {
    return answer([&] { reply->set_json(state_.value(kRecordKey).value_or("")); });
  }

  Status MakeBackup(ServerContext*, const rpc::DirectorsRecord* record, Empty*) override {
    return answer([&] { make_backup(record->json(), state_, recess_); });
  }

  Status ReadBackup(ServerContext*, const rpc::BackupPiece* wanted, rpc::BackupPiece* reply) override {
    return answer([&] { *reply = read_backup(wanted->offset()); });
  }

  Status Restore(ServerContext*, const rpc::BackupPiece* piece, rpc::RestoreReply* reply) override {
    return answer([&] {
      const std::scoped_lock lock(restoring_);
      if (has_taken_restore(piece->operation(), state_)) return reply->set_taken(true);
      if (!piece->data().empty()) return receive_backup(*piece);
      stage_restore(piece->operation(), state_);
      log("restarting, to restore a backup");
      _exit(0);
    });
  }

 private:
  State& state_;
  Recess& recess_;
  std::mutex restoring_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_recovery_service(State& state, Recess& recess) {
  return std::make_unique<RecoveryService>(state, recess);
}

}  // namespace hostler::steward
