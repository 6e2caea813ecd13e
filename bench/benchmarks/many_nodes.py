"""From nothing to a large cluster whose nodes are all idle."""

import time

from rig.baseline import baseline_seconds
from rig.benchmark import Benchmark
from rig.workspace import Workspace

NODES = 200


def hostler(workspace: Workspace) -> float:
    with workspace.cluster(static=NODES) as cluster:
        start = time.monotonic()
        cluster.deploy()
        seconds = time.monotonic() - start
        idle = cluster.ssh("sinfo -hN -o %t").split().count("idle")
        if idle != NODES:
            raise RuntimeError(f"deploy returned with {idle} of {NODES} nodes idle")
        return seconds


def baseline() -> float:
    return baseline_seconds("idle", f"--static={NODES}")


BENCHMARK = Benchmark("many-nodes", f"{NODES} nodes ready", "s", hostler, baseline, limit=2)
