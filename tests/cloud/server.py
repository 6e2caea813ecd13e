"""HTTP in front of a service."""

import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl

from .calls import Call


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        content = self.rfile.read(int(headers.get("content-length", 0)))
        parameters = dict(parse_qsl(query, keep_blank_values=True))
        call = Call(self.server.service, self.command, path, parameters, headers, content, self.client_address[0])
        if not (reply := self.server.answer(call)):
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(reply.content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


class Server:
    """Serves on a socket that listens already. `answer` turns a call into a reply, or into None for no reply."""

    def __init__(self, listener, service, answer):
        self.service = service
        self.answer = answer
        self._listener = listener
        self._connections = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        for one in [self._listener, *self._connections]:
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept(), daemon=True).start()

    def _serve(self, connection, address):
        self._connections.add(connection)
        with connection, suppress(OSError):
            Handler(connection, address, self)
        self._connections.discard(connection)
