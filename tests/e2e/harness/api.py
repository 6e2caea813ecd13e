"""HTTP requests to a director, on its socket or over TCP."""

import http.client
import json
import socket
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from .waiting import PATIENCE

HTTP_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "RESOURCE_EXHAUSTED": 429,
}


@dataclass(frozen=True)
class Reply:
    status: int
    body: dict | str

    def accepted(self):
        __tracebackhide__ = True
        assert self.status == 200, self.body
        return self.body

    def refused(self, status):
        """Checks that this is Google's error body with that status, and returns its message."""
        __tracebackhide__ = True
        error = self.body.get("error", {})
        code = HTTP_STATUSES[status]
        assert (self.status, error.get("code"), error.get("status")) == (code, code, status), self.body
        return error["message"]


class Api:
    def __init__(self, connect, token=None):
        self._connect = connect
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    @classmethod
    def on_socket(cls, workspace):
        """Starts a director if none runs."""
        workspace.hostler("list")

        def connect():
            connection = http.client.HTTPConnection("localhost")
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(PATIENCE)
            connection.sock.connect(str(workspace.state / "director.sock"))
            return connection

        return cls(connect)

    @classmethod
    def at(cls, url, token=None):
        return cls(lambda: http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE), token)

    def send(self, method, path, body=None, headers=None, **query):
        """A body of bytes goes as it is, and any other as JSON."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        target = f"{path}?{urlencode(query)}" if query else path
        with closing(self._connect()) as connection:
            connection.request(method, target, data, {**self._headers, **(headers or {})})
            response = connection.getresponse()
            text = response.read() if response.status != http.client.SWITCHING_PROTOCOLS else b"{}"
            is_text = response.getheader("Content-Type", "").startswith("text/plain")
            return Reply(response.status, text.decode() if is_text else json.loads(text))

    def get(self, path, **query):
        __tracebackhide__ = True
        return self.send("GET", path, **query).accepted()
