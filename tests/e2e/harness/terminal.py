"""Commands that a test talks to while they run."""

import os
import pty
import select
import subprocess

from .waiting import PATIENCE, wait_for


class Terminal:
    """Runs hostler, or another program, on a pseudo-terminal. Leaving the `with` block ends it."""

    def __init__(self, workspace, *words, program=None):
        self._screen, terminal = pty.openpty()
        self._shown = b""
        # Tests that a script starts in the background inherit an ignored Ctrl-C.
        on_terminal = ("TERM=xterm", "env", "--default-signal=INT", "setsid", "--ctty")
        command = workspace.command_line(*on_terminal, program or workspace.account.program, *words)
        self._process = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal)
        os.close(terminal)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait(PATIENCE)
        os.close(self._screen)

    def shown(self):
        while select.select([self._screen], [], [], 0)[0]:
            try:
                self._shown += os.read(self._screen, 65536)
            except OSError:
                # The program has closed the terminal.
                break
        return self._shown.decode(errors="replace")

    def await_text(self, text):
        wait_for(f"{text!r} on the terminal", self.shown, lambda shown: text in shown)

    def type(self, keys):
        os.write(self._screen, keys.encode())

    def exit_status(self):
        wait_for("the command to end", lambda: (self.shown(), self._process.poll()), lambda seen: seen[1] is not None)
        return self._process.returncode
