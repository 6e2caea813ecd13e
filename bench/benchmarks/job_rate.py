"""Many short jobs, each submitted by an sbatch of its own."""

import time

from rig.baseline import baseline_seconds
from rig.benchmark import Benchmark
from rig.workspace import Workspace

JOBS = 1000
# With fewer, both sides would only wait for the scheduler, which starts batch jobs once a second.
NODES = 32
SLOWEST_RATE = 0.8


def hostler(workspace: Workspace) -> float:
    # Two cores a node, as the baseline has.
    with workspace.cluster(static=NODES, machine_type="n1-standard-4") as cluster:
        cluster.deploy()
        cluster.ssh("sbatch --wait -o /dev/null --wrap true")
        start = time.monotonic()
        cluster.ssh(
            f"for i in $(seq {JOBS}); do sbatch -Q -o /dev/null --wrap true; done; "
            'while [ -n "$(squeue -h -o %i)" ]; do sleep 0.2; done'
        )
        seconds = time.monotonic() - start
        completed = len(cluster.ssh("squeue -h -t completed -o %i").split())
        if completed < JOBS:
            raise RuntimeError(f"only {completed} jobs completed")
        return seconds


def baseline() -> float:
    return baseline_seconds("jobs", f"--static={NODES}", f"--jobs={JOBS}")


BENCHMARK = Benchmark("job-rate", f"{JOBS:,} short jobs on {NODES} nodes", "s", hostler, baseline, 1 / SLOWEST_RATE)
