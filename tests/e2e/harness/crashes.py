"""Kills the director and the steward at their crash points, which they tell over a socket as they reach them."""

import re
import selectors
import socket
import threading

SOCKET = "crash-points.sock"
VARYING = re.compile(r"-----BEGIN.*?-----END|ssh-ed25519 \S+|[0-9a-f]{6,}|(?<!cpu-)\d+|hostler-(e2e|[0-9a-f]+)-\w+",
                     re.DOTALL)


def name_of(point):
    """The point without what differs each time that it is reached: ids, times and keys."""
    without_uuids = re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4,})+|[\w+/=]{60,}", " ", point)
    return " ".join(re.findall(r"\w+", VARYING.sub(" ", without_uuids)))


class CrashPoints:
    """`kills` is asked once for each point of each stage, with the stage, the role and the point's words."""

    def __init__(self, kills):
        self.stage = None
        self.killed = []
        self._reached = set()
        # Runs while the process waits at a point.
        self.meanwhile = lambda name: None
        self._kills = kills
        self._selector = selectors.DefaultSelector()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._serve)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._thread.join()
        for key in list(self._selector.get_map().values()):
            key.fileobj.close()
        self._selector.close()

    def listen(self, role, folder):
        """Only a process that starts afterwards takes notice."""
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(folder / SOCKET))
        (folder / SOCKET).chmod(0o777)
        listener.listen()
        self._selector.register(listener, selectors.EVENT_READ, role)

    def _serve(self):
        while not self._ended.is_set():
            for key, _ in self._selector.select(0.05):
                with key.fileobj.accept()[0] as process:
                    self._answer(key.data, process)

    def _answer(self, role, process):
        name = name_of(b"".join(iter(lambda: process.recv(1 << 16), b"")).decode(errors="replace"))
        self.meanwhile(name)
        # A map's entries come in any order.
        words = sorted(name.split())
        point = (self.stage, role, *words)
        if not self.stage or not name or point in self._reached:
            return
        self._reached.add(point)
        if self._kills(self.stage, role, " ".join(words)):
            self.killed.append((self.stage, role, name))
            process.send(b"die")
