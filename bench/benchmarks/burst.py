"""A batch job that needs more nodes than there are."""

import time

from rig.baseline import baseline_seconds
from rig.benchmark import Benchmark
from rig.workspace import Cluster, Workspace

STATIC = 2
DYNAMIC = 3


def run_batch_job(cluster: Cluster, nodes: int) -> None:
    # `sbatch --wait` looks only every few seconds, so the output is watched, as the baseline does.
    cluster.ssh(
        f": >out && sbatch -N{nodes} -o out --wrap 'srun hostname' && "
        f"until [ $(sort -u out | grep -c '^bench-cpu-') = {nodes} ]; do sleep 0.02; done"
    )


def hostler(workspace: Workspace) -> float:
    with workspace.cluster(STATIC, DYNAMIC) as cluster:
        cluster.deploy()
        # The first batch job always waits for the scheduler's first pass.
        run_batch_job(cluster, 1)
        start = time.monotonic()
        run_batch_job(cluster, STATIC + DYNAMIC)
        return time.monotonic() - start


def baseline() -> float:
    return baseline_seconds("burst", f"--static={STATIC}", f"--dynamic={DYNAMIC}", "--early-launch")


BENCHMARK = Benchmark("burst", f"`sbatch -N{STATIC + DYNAMIC}` with {DYNAMIC} new nodes", "s", hostler, baseline, 1.5)
