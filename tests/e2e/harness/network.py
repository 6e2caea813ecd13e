"""A stand-in for the outside world, and a way to ask whether a machine reaches a server."""

import shlex
import subprocess

from .accounts import IS_ROOT
from .paths import INPUTS
from .waiting import PATIENCE

PORT = 7070
AS_ROOT = [] if IS_ROOT else ["sudo"]


def greeter_command():
    """Serves on PORT until its input closes. Its first line of output is its process id."""
    return shlex.join(["/usr/bin/python3", "-c", (INPUTS / "greeter.py").read_text(), str(PORT)])


def reaches_greeter(cluster, address, node=None):
    return cluster.succeeds(f"timeout 10 bash -c 'grep -q greetings </dev/tcp/{address}/{PORT}'", node)


class OutsideNetwork:
    """A network namespace that holds a greeter and leads nowhere. To hostler run inside, it is the host's network."""

    # Reserved for documentation. It is on the loopback device because not every kernel has dummy ones.
    ADDRESS = "192.0.2.1"

    def __enter__(self):
        script = f"ip link set lo up && ip address add {self.ADDRESS}/32 dev lo && exec {greeter_command()}"
        self._server = subprocess.Popen(
            [*AS_ROOT, "unshare", "--net", "sh", "-c", f"PATH=$PATH:/usr/sbin:/sbin; {script}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._pid = self._server.stdout.readline().strip()
        if not self._pid:
            raise AssertionError("cannot make a network namespace; the test needs root or sudo")
        return self

    def __exit__(self, *_):
        self._server.communicate(timeout=PATIENCE)

    def entered_as(self, account):
        """The words that run a command inside."""
        return [*AS_ROOT, "nsenter", f"--net=/proc/{self._pid}/ns/net", *account.from_root()]
