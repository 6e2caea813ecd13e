#include "steward/status_board.h"

#include "base/crypto.h"
#include "base/error.h"

namespace hostler::steward {

void StatusBoard::post(rpc::ClusterStatus status, std::map<std::string, rpc::MachineRecord> records,
                       std::shared_ptr<const OrderBook> book) {
  status.set_version(fingerprint(status.SerializeAsString()));
  auto posting = std::make_shared<Posting>(Posting{std::move(status), std::move(records), std::move(book)});
  for (const rpc::Node& node : posting->status.nodes()) {
    posting->states[node.name()] = node.state();
    if (node.state() == rpc::Node::UNPROVISIONED && !node.slurm_states().empty())
      posting->no_machine.insert(node.name());
  }
  const std::scoped_lock lock(mutex_);
  latest_ = std::move(posting);
  posted_.notify_all();
}

std::shared_ptr<const StatusBoard::Posting> StatusBoard::next(const std::string& known_version, Duration limit) {
  std::unique_lock lock(mutex_);
  posted_.wait_for(lock, limit, [&] { return latest_->status.version() != known_version; });
  return latest_;
}

void StatusBoard::require_slurm() {
  std::unique_lock lock(mutex_);
  if (!posted_.wait_for(lock, 3s, [this] { return latest_->status.slurm_ready(); }))
    throw Error(ErrorKind::kFailed, "Slurm is not running");
}

}  // namespace hostler::steward
