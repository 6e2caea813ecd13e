#include <fmt/core.h>

#include "api/call.h"
#include "api/console/terminal.h"
#include "api/identity.h"
#include "base/json.h"
#include "net/ssh.h"
#include "net/websocket.h"
#include "proto/console.pb.h"

namespace hostler::api {
namespace {

constexpr const char* kProtocol = "hostler.terminal";

Terminal::Login prepare_login(Call& call, const director::RecordPtr& record) {
  const std::string key = trusted_director_key(call.backend.home, record->cluster.resolved());
  Terminal::Login login{.access = call.backend.inspector.ssh_access(*record, printable(call.text("node")))};
  if (!call.caller.id().empty()) {
    call.backend.inspector.require_certificates(*record);
    login.certificate =
        certify_ssh_key(call.backend.home.ssh_key(), key, ssh_principal(record->uid()), call.caller.name());
  }
  login.connection = call.backend.inspector.connect_ssh(*record, login.access.node());
  return login;
}

std::optional<bool> control(const Terminal& terminal, std::string_view text) {
  const auto asked = from_json<TerminalControl>(text);
  if (asked.cols() > 0 && asked.rows() > 0) terminal.resize(asked.cols(), asked.rows());
  return asked.has_paused() ? std::optional(asked.paused()) : std::nullopt;
}

HttpResponse open_terminal(Call& call) {
  const director::RecordPtr record = call.cluster();
  call.require_may_use(*record);
  if (std::ranges::count(websocket_protocols(call.request), kProtocol) == 0)
    throw Error(ErrorKind::kInvalid, fmt::format("this route is a WebSocket with the subprotocol {}", kProtocol));
  const int columns = call.number("cols", 80, 1, kLargestTerminalSide);
  const int rows = call.number("rows", 24, 1, kLargestTerminalSide);
  Terminal::Login login = prepare_login(call, record);
  call.audit.set_detail(login.access.node());
  const auto terminal = std::make_shared<Terminal>(call.backend.home, std::move(login), columns, rows);
  const WebSocketEnd end{.device = terminal->device(),
                         .protocol = kProtocol,
                         .on_text = [terminal](std::string_view text) { return control(*terminal, text); },
                         .still_allowed = call.still_allowed,
                         .finish = [terminal] { return terminal->finish(); }};
  return {.status = kSwitchingProtocols,
          .takes_over = [request = call.request, end](Stream& stream) { serve_websocket(stream, request, end); }};
}

}  // namespace

void add_terminal_routes(std::vector<Route>& routes) {
  routes.push_back({"GET",
                    std::string(kOwnPrefix) + "clusters/{cluster}/terminal",
                    EDITOR,
                    "terminals.open",
                    {"node", "cols", "rows", "project", "location"},
                    open_terminal});
}

}  // namespace hostler::api
