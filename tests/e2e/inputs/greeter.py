"""Greets whoever connects to the given port, until standard input closes."""

import os
import socket
import sys
import threading


def serve(listener):
    while True:
        with listener.accept()[0] as client:
            client.sendall(b"greetings\n")


threading.Thread(target=serve, args=[socket.create_server(("", int(sys.argv[1])))], daemon=True).start()
print(os.getpid(), flush=True)
sys.stdin.read()
