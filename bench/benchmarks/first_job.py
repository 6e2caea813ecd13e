"""From nothing to a finished job on two nodes."""

import time

from rig.baseline import baseline_seconds
from rig.benchmark import Benchmark
from rig.workspace import Workspace

NODES = 2


def hostler(workspace: Workspace) -> float:
    with workspace.cluster(static=NODES) as cluster:
        start = time.monotonic()
        cluster.deploy()
        hosts = cluster.ssh(f"srun -N{NODES} hostname").split()
        if len(set(hosts)) != NODES:
            raise RuntimeError(f"srun reached only {hosts}")
        return time.monotonic() - start


def baseline() -> float:
    return baseline_seconds("first_job", f"--static={NODES}")


BENCHMARK = Benchmark("first-job", f"`deploy` to a finished `srun` on {NODES} nodes", "s", hostler, baseline, limit=1)
