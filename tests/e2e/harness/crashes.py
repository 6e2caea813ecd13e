"""Kills the director and the steward at their crash points, which they tell over a socket as they reach them."""

import re
import selectors
import socket
import threading

SOCKET = "crash-points.sock"
LONGEST_WORD = 40


def name_of(point):
    """The point without what differs each time that it is reached: ids, times and keys."""
    words = re.findall(r"[\w+=-]+", re.sub(r"-----BEGIN.*?-----END|ssh-ed25519 \S+|\d+\.\d+Z?", "", point, flags=re.S))
    return " ".join(word for word in words if len(word) <= LONGEST_WORD and sum(map(str.isdigit, word)) < 4)


class CrashPoints:
    """`kills` is asked once for each point of each stage, with the role and the point's name.

    `points` has its answers, by stage, role and name.
    """

    def __init__(self, kills):
        self.stage = None
        self.points = {}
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

    def killed(self):
        return [point for point, killed in self.points.items() if killed]

    def _serve(self):
        while not self._ended.is_set():
            for key, _ in self._selector.select(0.05):
                with key.fileobj.accept()[0] as process:
                    self._answer(key.data, process)

    def _answer(self, role, process):
        name = name_of(b"".join(iter(lambda: process.recv(1 << 16), b"")).decode(errors="replace"))
        self.meanwhile(name)
        point = (self.stage, role, name)
        if self.stage and name and point not in self.points:
            self.points[point] = self._kills(role, name)
            if self.points[point]:
                process.send(b"die")
