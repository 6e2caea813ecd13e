"""Deploying a file that has not changed, beside its first deploy."""

import time

from rig.benchmark import Benchmark
from rig.workspace import Workspace


def hostler(workspace: Workspace) -> float:
    with workspace.cluster(static=2, dynamic=8) as cluster:
        start = time.monotonic()
        cluster.deploy()
        first_done = time.monotonic()
        cluster.deploy()
        return (time.monotonic() - first_done) / (first_done - start)


BENCHMARK = Benchmark("unchanged", "An unchanged `deploy`, as a share of the first", "x", hostler, None, limit=0.2)
