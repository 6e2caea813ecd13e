"""Many clients at once, each on a connection that it keeps, played by wrk."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .commands import TIME_LIMIT

CLIENTS = 32
SCRIPT = Path(__file__).with_name("load.lua")


@dataclass(frozen=True)
class Load:
    requests: int
    # An error status, a broken connection, or no answer within two seconds.
    failed: int
    seconds: float
    slowest_ms: float
    own_cpu_seconds: float

    @property
    def rate(self) -> float:
        return self.requests / self.seconds

    @property
    def own_share_of_a_core(self) -> float:
        return self.own_cpu_seconds / self.seconds

    def __str__(self) -> str:
        return (
            f"{self.rate:,.0f} a second, {self.failed} of {self.requests:,} failed, the slowest in "
            f"{self.slowest_ms:.0f} ms, wrk at {self.own_share_of_a_core:.0%} of a core"
        )


def load_during(meanwhile: Callable[[], None], url: str, token: str, paths: list[str]) -> Load:
    with tempfile.NamedTemporaryFile("w") as listing:
        print(*paths, sep="\n", file=listing, flush=True)
        words = ["wrk", "-t1", f"-c{CLIENTS}", f"-d{TIME_LIMIT}", f"-s{SCRIPT}", f"-HAuthorization: Bearer {token}"]
        with subprocess.Popen([*words, url, "--", listing.name], stdout=subprocess.PIPE, text=True) as wrk:
            try:
                meanwhile()
                user_ticks, system_ticks = Path(f"/proc/{wrk.pid}/stat").read_text().split()[13:15]
            finally:
                wrk.send_signal(signal.SIGINT)
            totals = json.loads(wrk.communicate(timeout=TIME_LIMIT)[0].splitlines()[-1])
    load = Load(**totals, own_cpu_seconds=(int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK"))
    if load.requests < len(paths):
        raise RuntimeError(f"not every path was asked for: {load}")
    return load
