#pragma once

#include "net/http.h"

namespace hostler {

// What stands behind a WebSocket.
struct WebSocketEnd {
  // Binary messages are written to it, and what it gives is sent as such.
  int device = -1;
  // One that the client offered.
  std::string protocol;
  // Gets each text message, and may say whether to hold the device's output back. What it throws closes the socket.
  std::function<std::optional<bool>(std::string_view text)> on_text;
  // Asked every second.
  std::function<bool()> still_allowed;
  // Called once, as soon as either side has ended. If that was the device, the client is told the result.
  std::function<std::string()> finish;
};

// The subprotocols of a request to open a WebSocket. Empty for any other request.
std::vector<std::string> websocket_protocols(const HttpRequest& request);

// Answers that request, and returns when the socket has closed. At most one message is held in each direction.
void serve_websocket(Stream& stream, const HttpRequest& request, const WebSocketEnd& end);

}  // namespace hostler
