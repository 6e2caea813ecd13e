"""Relays TCP to a loopback port unchanged, and keeps each connection's bytes as N.sent and N.received.

Usage: recorder.py PORT FOLDER. Prints the port that it listens on, and ends when its input closes.
"""

import itertools
import socket
import socketserver
import sys
import threading
from contextlib import suppress

PORT, FOLDER = int(sys.argv[1]), sys.argv[2]
NUMBERS = itertools.count()


def relay(source, sink, path):
    with open(path, "wb", buffering=0) as record, suppress(OSError):
        while data := source.recv(65536):
            # First, so that the record is whole once the client has its answer.
            record.write(data)
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


class Connection(socketserver.BaseRequestHandler):
    def handle(self):
        stem = f"{FOLDER}/{next(NUMBERS):05}"
        with socket.create_connection(("127.0.0.1", PORT)) as server:
            threading.Thread(target=relay, args=(self.request, server, f"{stem}.sent"), daemon=True).start()
            relay(server, self.request, f"{stem}.received")


listener = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Connection)
listener.daemon_threads = True
threading.Thread(target=listener.serve_forever, daemon=True).start()
print(listener.server_address[1], flush=True)
sys.stdin.read()
