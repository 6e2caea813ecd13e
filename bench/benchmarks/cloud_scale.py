"""The steward with thousands of machines in the stand-in cloud. They are mere records, and never finish booting."""

import os
import time
from dataclasses import dataclass
from functools import cache

from rig.benchmark import Benchmark
from rig.stand_in import open_stand_in
from rig.workspace import Workspace

FEW, MANY = 500, 5000
# For how long the steward goes on watching the machines, once they run.
WATCH_SECONDS = 30
POLLING = ("operations.wait", "instances.aggregatedList", "instances.getGuestAttributes")


@dataclass(frozen=True)
class Trial:
    calls: int
    cpu_seconds: float
    peak_kib: int
    delete_calls: int


@cache
def trial(workspace: Workspace, nodes: int) -> Trial:
    with open_stand_in(workspace.program) as stand_in:
        cloud = stand_in.cloud
        empty = cloud.snapshot()
        cloud.guests.runs = lambda name: "-cpu-" not in name
        node_set = {"id": "cpu", "machineType": "n2-standard-2", "staticNodeCount": nodes, "bootTimeout": "1h"}
        stand_in.deploy({"name": "bench", "nodeSets": [node_set]}, "--async")
        stand_in.await_instances(nodes + 2)
        time.sleep(WATCH_SECONDS)
        steward = stand_in.steward_on("bench-controller")
        # Its own and its children's, in user and in kernel mode.
        ticks = sum(map(int, steward.read("stat").rpartition(")")[2].split()[11:15]))
        peak_kib = int(steward.read("status").partition("VmHWM:")[2].split()[0])
        if len(cloud.made("instances")) != nodes + 2:
            raise RuntimeError(f"{len(cloud.made('instances')) - 2} machines were made for {nodes} nodes")
        own = [call for call in list(cloud.calls) if call.caller.endswith("gserviceaccount.com")]
        calls = sum(call.service == "compute" and not call.method.endswith(POLLING) for call in own)
        start = cloud.now()
        stand_in.hostler("delete", "bench", "--auto-approve")
        if left := cloud.snapshot().keys() - empty.keys():
            raise RuntimeError(f"delete left {len(left)} resources, such as {min(left)}")
        delete_calls = sum(call.time >= start for call in list(cloud.calls))
        return Trial(calls, ticks / os.sysconf("SC_CLK_TCK"), peak_kib, delete_calls)


def calls(workspace: Workspace) -> float:
    return trial(workspace, MANY).calls


def time_ratio(workspace: Workspace) -> float:
    return trial(workspace, MANY).cpu_seconds / trial(workspace, FEW).cpu_seconds


def memory_ratio(workspace: Workspace) -> float:
    return trial(workspace, MANY).peak_kib / trial(workspace, FEW).peak_kib


def delete_calls(workspace: Workspace) -> float:
    return trial(workspace, MANY).delete_calls / MANY


GROWTH = f"at {MANY:,} nodes, over that at {FEW}"
BENCHMARKS = [
    Benchmark("cloud-calls", f"Asking for {MANY:,} machines", "calls", calls, None, limit=20, repeats=1),
    Benchmark("steward-time", f"The steward's CPU time {GROWTH}", "x", time_ratio, None, limit=12, repeats=1),
    Benchmark("steward-memory", f"The steward's peak memory {GROWTH}", "x", memory_ratio, None, limit=12, repeats=1),
    Benchmark("cloud-delete", f"Deleting one of {MANY:,}", "calls", delete_calls, None, limit=2.5, repeats=1),
]
