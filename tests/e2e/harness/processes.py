"""This machine's processes, read from /proc."""

import os
import signal
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from .waiting import wait_for

# PF_FORKNOEXEC, among the flags in /proc/PID/stat.
HAS_NOT_EXECUTED = 0x40


@dataclass(frozen=True)
class Process:
    """Known by its id and start time together, since ids are used again."""

    pid: int
    started: int
    parent: int = field(compare=False)
    name: str = field(compare=False)
    argv: tuple = field(compare=False)
    is_copy: bool = field(compare=False)

    @classmethod
    def with_id(cls, pid):
        """Returns None for one that has ended."""
        try:
            stat = Path(f"/proc/{pid}/stat").read_text(errors="replace")
            command = Path(f"/proc/{pid}/cmdline").read_text(errors="replace")
        except (FileNotFoundError, ProcessLookupError):
            return None
        head, _, tail = stat.rpartition(")")
        fields = tail.split()
        state, parent, threads, started = fields[0], int(fields[1]), int(fields[17]), int(fields[19])
        if state in "ZX" and threads <= 1:
            return None
        argv = tuple(command.rstrip("\0").split("\0"))
        return cls(pid, started, parent, head.partition("(")[2], argv, bool(int(fields[6]) & HAS_NOT_EXECUTED))

    def runs(self):
        return Process.with_id(self.pid) == self

    def plays(self, *role):
        """Whether this is `hostler internal ROLE...`."""
        return self.argv[1:len(role) + 2] == ("internal", *role)

    def read(self, name):
        """A file of its /proc folder, or nothing if that is closed to us or gone."""
        try:
            return Path(f"/proc/{self.pid}/{name}").read_text(errors="replace")
        except OSError:
            return ""

    def namespace(self, kind):
        with suppress(OSError):
            return os.readlink(f"/proc/{self.pid}/ns/{kind}")

    def user_ids(self):
        """Real, effective and saved, as the host numbers them."""
        return {int(uid) for uid in self.read("status").partition("\nUid:")[2].split()[:3]}

    def open_files(self):
        paths = []
        with suppress(OSError):
            for descriptor in Path(f"/proc/{self.pid}/fd").iterdir():
                with suppress(OSError):
                    paths.append(os.readlink(descriptor))
        return paths

    def descendants(self):
        """Each one comes before its own children."""
        children = defaultdict(list)
        for process in all_processes():
            children[process.parent].append(process)
        found = list(children[self.pid])
        for process in found:
            found.extend(children[process.pid])
        return found

    @contextmanager
    def stopped(self):
        """It hangs for the length of the block."""
        os.kill(self.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            if self.runs():
                os.kill(self.pid, signal.SIGCONT)

    def kill(self, how=signal.SIGKILL):
        """Returns once it has ended."""
        if self.runs():
            with suppress(ProcessLookupError):
                os.kill(self.pid, how)
        wait_for(f"{self} to end", lambda: not self.runs())


def all_processes():
    found = (Process.with_id(int(name)) for name in os.listdir("/proc") if name.isdigit())
    return [process for process in found if process]


def daemons_among(processes, *names):
    """By program or role. A child that has yet to start its own program has its parent's name, and is left out."""
    return {one for one in processes if not one.is_copy and any(one.name == name or one.plays(name) for name in names)}
