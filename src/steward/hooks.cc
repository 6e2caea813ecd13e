#include "steward/hooks.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/machine_layout.h"
#include "base/machine_settings.h"
#include "net/socket.h"
#include "spec/hostlist.h"

namespace hostler::steward {
namespace {

bool worth_waiting(const StatusBoard::Posting& posting, const Strings& names) {
  // A steward that has only just started knows nothing yet, and must not hold jobs up.
  bool booting = false;
  for (const std::string& name : names) {
    const auto found = posting.states.find(name);
    if (found == posting.states.end() || found->second == rpc::Node::FAILED) return false;
    booting |= found->second != rpc::Node::ACTIVE && found->second != rpc::Node::REPAIRING;
  }
  return booting;
}

// The job goes back to the queue then, and cannot start again while its prolog runs.
bool has_lost_a_node(const StatusBoard::Posting& posting, const Strings& names) {
  return std::ranges::any_of(names, [&](const std::string& name) { return posting.no_machine.contains(name); });
}

bool hung_up(const Fd& client) {
  pollfd watch{.fd = client.get(), .events = POLLRDHUP};
  return poll(&watch, 1, 0) != 0;
}

}  // namespace

void call_hook(const std::string& hostlist) {
  const Fd steward = connect_unix(layout::kHookSocket);
  const std::string line = hostlist + "\n";
  if (!steward || send(steward.get(), line.data(), line.size(), MSG_NOSIGNAL) < 0) return;
  // Slurm starts the job at its next look in any case; this bounds a steward that hangs.
  set_timeout(steward.get(), 30min);
  char end = 0;
  recv(steward.get(), &end, 1, 0);
}

void serve_hooks(StatusBoard& board, Doorbell& loop) {
  const Fd listener = listen_unix(layout::kHookSocket, 0600);
  const AccountIds slurm = slurm_account();
  checked(chown(layout::kHookSocket, slurm.uid, slurm.gid), "give Slurm the hook socket");
  serve_connections(listener, [&](const Fd& client) {
    set_timeout(client.get(), 10s);
    const Strings names = expand_hostlist(read_line(client.get(), 1 << 20));
    auto posting = board.next({}, 0ms);
    if (names.empty() || worth_waiting(*posting, names)) loop.ring();
    // The first postings may be from before the job got its nodes.
    const auto settled = Clock::now() + 2s;
    while (worth_waiting(*posting, names) && !hung_up(client) &&
           (Clock::now() < settled || !has_lost_a_node(*posting, names))) {
      posting = board.next(posting->status.version(), 1s);
    }
  });
}

}  // namespace hostler::steward
