"""What the console's page sends to a director, without a browser."""

import http.client
import json
import re
import socket
import struct
from contextlib import closing
from urllib.parse import urlencode, urlsplit

import websocket

from .api import Reply
from .waiting import PATIENCE

API = "/hostler/v1/"


class Page:
    """It has the address's origin, and keeps the cookie and the key of its sign-in.

    `make_socket` gives a socket of the director's network, and `tls` is an SSLContext that trusts the server.
    """

    def __init__(self, url, make_socket=socket.socket, tls=None):
        self.address = urlsplit(url)
        self.origin = f"{self.address.scheme}://{self.address.netloc}"
        self.code = self.address.fragment.removeprefix("code=")
        self.headers = {"Host": self.address.netloc, "Origin": self.origin}
        self.set_cookie = None
        self._make_socket = make_socket
        self._tls = tls

    @classmethod
    def linked(cls, workspace, *words, **options):
        return cls(workspace.hostler("console", "--no-browser", *words).stdout.strip(), **options)

    @classmethod
    def of_owner(cls, workspace, **options):
        page = cls.linked(workspace, **options)
        page.sign_in(code=page.code).accepted()
        return page

    @classmethod
    def with_token(cls, server, token, **options):
        page = cls(server.url, **options)
        page.sign_in(token=token).accepted()
        return page

    def connect(self):
        connection = self._make_socket()
        connection.settimeout(PATIENCE)
        connection.connect((self.address.hostname, self.address.port))
        return self._tls.wrap_socket(connection, server_hostname=self.address.hostname) if self._tls else connection

    def fetch(self, path, method="GET", body=None, **headers):
        """Returns the response, with its body as `data`. A header of None is left out."""
        headers = {name.replace("_", "-"): value for name, value in {**self.headers, **headers}.items()}
        with closing(http.client.HTTPConnection(self.address.netloc)) as connection:
            connection.sock = self.connect()
            data = None if body is None else json.dumps(body)
            connection.request(method, path, data, {name: value for name, value in headers.items() if value})
            response = connection.getresponse()
            response.data = response.read()
            return response

    def send(self, method, route, body=None, **headers):
        response = self.fetch(API + route, method, body, **headers)
        self.set_cookie = response.getheader("Set-Cookie", self.set_cookie)
        return Reply(response.status, json.loads(response.data))

    def get(self, route):
        __tracebackhide__ = True
        return self.send("GET", route).accepted()

    def sign_in(self, **secret):
        reply = self.send("POST", "session", secret)
        if reply.status == 200:
            self.headers |= {"Cookie": self.set_cookie.partition(";")[0], "Hostler_Key": reply.body["key"]}
        return reply

    def terminal(self, cluster, headers=None, **query):
        """A refusal is raised as websocket.WebSocketBadStatusException."""
        sent = {**self.headers, **(headers or {})}
        return Shell(websocket.create_connection(
            f"ws://{self.address.netloc}{API}clusters/{cluster}/terminal?{urlencode(query)}",
            socket=self.connect(), host=sent["Host"], origin=sent["Origin"], suppress_origin=not sent["Origin"],
            cookie=sent.get("Cookie"), subprotocols=["hostler.terminal", f"key.{sent.get('Hostler_Key')}"],
            skip_utf8_validation=True,
        ))


class Shell:
    def __init__(self, connection):
        self.connection = connection
        self._unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.shutdown()

    def type(self, text):
        self.connection.send_binary(text.encode())

    def control(self, **message):
        self.connection.send(json.dumps(message))

    def expect(self, pattern):
        """Returns the output up to the end of the first match."""
        __tracebackhide__ = True
        while not (found := re.search(pattern.encode(), self._unread)):
            kind, data = self.connection.recv_data()
            assert kind == websocket.ABNF.OPCODE_BINARY, (data, self._unread[-1000:])
            self._unread += data
        seen, self._unread = self._unread[:found.end()], self._unread[found.end():]
        return seen.decode(errors="replace")

    def output(self, command):
        __tracebackhide__ = True
        # The marks differ from their echo.
        self.type(f"echo BEG''IN; {command}; echo EN''D\r")
        self.expect("BEGIN\r\n")
        return self.expect("END\r\n").removesuffix("END\r\n").replace("\r\n", "\n").strip()

    def await_close(self):
        """Returns the code and the reason."""
        while (frame := self.connection.recv_frame()).opcode != websocket.ABNF.OPCODE_CLOSE:
            pass
        return struct.unpack("!H", frame.data[:2])[0], frame.data[2:].decode()
