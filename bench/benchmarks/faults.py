"""What a fault costs a job, and what the check before every job costs."""

import sys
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


def srun_seconds(workspace: Workspace, **keys: object) -> float:
    with workspace.cluster(1, 0, GPU_TYPE, **keys) as cluster:
        cluster.deploy()
        # The pause lets the last job leave the node, which is no part of a start.
        timed = "sleep 0.1; start=$(date +%s%N); srun true; echo $(($(date +%s%N) - start))"
        return median(int(line) / 1e9 for line in cluster.ssh(f"for _ in $(seq {SRUNS}); do {timed}; done").split())


def check_ratio(workspace: Workspace) -> float:
    """Slurm holds a job for any prolog, and srun then sleeps for 0.1 s. The check is measured beyond that."""
    unchecked = {"enableStandardChecks": False}
    checked = srun_seconds(workspace)
    held = srun_seconds(workspace, healthChecks=unchecked, prologBashScripts=["#!/bin/true"])
    bare = srun_seconds(workspace, healthChecks=unchecked)
    print(f"checked {checked:.3f} s, with an empty prolog {held:.3f} s, with none {bare:.3f} s", file=sys.stderr)
    return checked / held


BENCHMARKS = [
    Benchmark("crash", "From a node's crash to its two-node job running again", "s", crash, None, 15),
    Benchmark("job-check", "`srun true` with the check, over one with an empty prolog", "x", check_ratio, None, 1.2),
]
