"""What a fault costs a job, and what the check before every job costs."""

import time
from statistics import median

from rig.benchmark import Benchmark
from rig.workspace import NAME, Workspace

GPU_TYPE = "a3-highgpu-8g"
JOB = "srun sh -c 'touch up-${SLURM_RESTART_COUNT:-0}-$SLURM_PROCID; sleep 600'"
SRUNS = 40


def await_run(restarts: int) -> str:
    return f"until [ -e up-{restarts}-0 -a -e up-{restarts}-1 ]; do sleep 0.02; done"


def crash(workspace: Workspace) -> float:
    with workspace.cluster(static=2, machine_type=GPU_TYPE) as cluster:
        cluster.deploy()
        cluster.ssh(f"cat >job <<'END'\n#!/bin/sh\n{JOB}\nEND\nsbatch -N2 job && {await_run(0)}")
        start = time.monotonic()
        # The script's own node, whose loss Slurm takes longest over.
        workspace.hostler("fault", NAME, "crash", "cpu-0")
        cluster.ssh(await_run(1))
        return time.monotonic() - start


def srun_seconds(workspace: Workspace, checked: bool) -> list[float]:
    with workspace.cluster(static=1, machine_type=GPU_TYPE, healthChecks={"enableStandardChecks": checked}) as cluster:
        cluster.deploy()
        # The pause lets the last job leave the node, which is no part of a start.
        timed = "sleep 0.1; start=$(date +%s%N); srun true; echo $(($(date +%s%N) - start))"
        return [int(line) / 1e9 for line in cluster.ssh(f"for _ in $(seq {SRUNS}); do {timed}; done").split()]


def check_ratio(workspace: Workspace) -> float:
    return median(srun_seconds(workspace, True)) / median(srun_seconds(workspace, False))


BENCHMARKS = [
    Benchmark("crash", "from a node's crash to its two-node job running again", "s", crash, None, 15),
    Benchmark("job-check", "`srun true` with the check before a job, over one without", "x", check_ratio, None, 1.2),
]
