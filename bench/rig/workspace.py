"""hostler's side: a throwaway state folder, and clusters that are deleted whatever happens."""

import json
import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .commands import TIME_LIMIT, output_of

NAME = "bench"


@dataclass(frozen=True)
class Cluster:
    workspace: "Workspace"
    file: Path

    def deploy(self) -> None:
        self.workspace.hostler("deploy", self.file, "--auto-approve")

    def ssh(self, command: str, node: str | None = None) -> str:
        return self.workspace.hostler("ssh", NAME, *(["--node", node] if node else []), "--", command)


class Workspace:
    def __init__(self, program: Path) -> None:
        self.program = program
        self._folder = tempfile.TemporaryDirectory(prefix="hostler-bench-")
        self.folder = Path(self._folder.name)
        self.state = self.folder / "state"
        self._environment = {**os.environ, "HOSTLER_HOME": str(self.state)}

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    def hostler(self, *words: str | Path) -> str:
        return output_of([self.program, *words], self._environment)

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Runs `hostler serve`, and gives its URL."""
        words: list[str | Path] = [self.program, "serve", "--listen", "127.0.0.1:0"]
        log = self.folder / "serve.log"
        with log.open("w") as errors:
            server = subprocess.Popen(words, env=self._environment, stdout=subprocess.PIPE, stderr=errors, text=True)
        with server:
            try:
                if not (server.stdout and (announcement := server.stdout.readline())):
                    raise RuntimeError(f"hostler serve did not start: {log.read_text()}")
                yield announcement.split()[-1]
            finally:
                server.terminate()

    @contextmanager
    def cluster(
        self, static: int, dynamic: int = 0, machine_type: str = "n1-standard-2", **keys: object
    ) -> Iterator[Cluster]:
        """Not yet deployed. No director runs at first, so a timed deploy includes its start."""
        nodes = {"id": "cpu", "machineType": machine_type, "staticNodeCount": static, "maxDynamicNodeCount": dynamic}
        file = self.folder / "cluster.json"
        file.write_text(json.dumps({"name": NAME, "nodeSets": [nodes], **keys}))
        try:
            yield Cluster(self, file)
        finally:
            if json.loads(self.hostler("list", "--format", "json")).get("clusters"):
                self.hostler("delete", NAME, "--auto-approve")
            self.stop_director()

    def warm_up(self) -> None:
        """Leaves behind what hostler keeps from its first run, and brings the programs into the page cache."""
        with self.cluster(static=1) as cluster:
            cluster.deploy()
            cluster.ssh("srun true")

    def stop_director(self) -> None:
        with suppress(FileNotFoundError, ProcessLookupError):
            director = os.pidfd_open(int((self.state / "director.pid").read_text()))
            signal.pidfd_send_signal(director, signal.SIGTERM)
            select.select([director], [], [], TIME_LIMIT)
            os.close(director)
