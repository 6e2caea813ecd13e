"""`hostler serve`, run in the background."""

import re
import signal
import subprocess
import uuid

from .api import Api
from .waiting import PATIENCE, wait_for


def make_certificate(workspace, name, address):
    """Self-signed, so it is its own authority. Returns the flags that serve with it."""
    workspace.run(
        *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=director".split(),
        *["-addext", f"subjectAltName=IP:{address}", "-keyout", f"{name}.key", "-out", f"{name}.crt"],
    )
    return ["--tls-cert", f"{name}.crt", "--tls-key", f"{name}.key"]


class Server:
    """Listens on a free port once it is made. Leaving the `with` block ends it."""

    def __init__(self, workspace, *flags, listen="127.0.0.1:0"):
        self.workspace = workspace
        self._output = workspace.write(f"serve-{uuid.uuid4().hex}.out", "")
        command = workspace.command_line(workspace.account.program, "serve", "--listen", listen, *flags)
        with self._output.open("w") as output:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output)
        self.url = wait_for("the server to listen", self._announced_url)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process.poll() is None:
            assert self.stop() == 0

    def stop(self, how=signal.SIGTERM):
        """Returns its exit status."""
        self.workspace.director().kill(how)
        return self._process.wait(PATIENCE)

    def token(self, role, name=None, project=None):
        words = ([name] if name else []) + ["--role", role] + (["--project", project] if project else [])
        return self.workspace.hostler("token", "create", *words).stdout.strip()

    def api(self, token=None):
        return Api.at(self.url, token)

    def remote(self, token, **variables):
        """The workspace of someone on another machine, who has a state folder and a key of their own."""
        state = self.workspace.home / f"remote-{uuid.uuid4().hex[:8]}"
        settings = {"HOSTLER_HOME": state, "HOSTLER_URL": self.url, "HOSTLER_TOKEN": token, **variables}
        return self.workspace.with_environment(**settings)

    def _announced_url(self):
        assert self._process.poll() is None, "the server has exited"
        found = re.fullmatch(r"Serving on (\S+)\n", self._output.read_text())
        return found and found[1]
