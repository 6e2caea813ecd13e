"""What a large cluster costs while it has no work: hostler, Slurm and the database together."""

import os
import time
from contextlib import suppress
from pathlib import Path

from rig.benchmark import Benchmark
from rig.workspace import Workspace

from .many_nodes import NODES

SETTLING_SECONDS = 15
# One round of health checks.
SECONDS = 60


def used_seconds(workspace: Workspace) -> float:
    """Of the director, the holder and all below them, with their children that have ended."""
    (folder,) = workspace.state.glob("clusters/*")
    parents: dict[int, int] = {}
    ticks: dict[int, int] = {}
    chosen = [int((workspace.state / "director.pid").read_text())]
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            fields = (process / "stat").read_text().rpartition(")")[2].split()
            parents[int(process.name)] = int(fields[1])
            ticks[int(process.name)] = sum(map(int, fields[11:15]))
            if (process / "cmdline").read_text().endswith(f"\0holder\0{folder.name}\0"):
                chosen.append(int(process.name))
    for parent in chosen:
        chosen += [child for child in parents if parents[child] == parent and child not in chosen]
    if len(chosen) < NODES:
        raise RuntimeError(f"found only {len(chosen)} processes of {NODES} nodes")
    return sum(ticks[process] for process in chosen) / os.sysconf("SC_CLK_TCK")


def hostler(workspace: Workspace) -> float:
    with workspace.cluster(static=NODES) as cluster:
        cluster.deploy()
        time.sleep(SETTLING_SECONDS)
        before = used_seconds(workspace)
        time.sleep(SECONDS)
        return (used_seconds(workspace) - before) / SECONDS


BENCHMARK = Benchmark("idle-nodes", f"{NODES} idle nodes", "cores", hostler, baseline=None, limit=0.1, repeats=1)
