"""Scrolling the console's long pages in Chromium, on a real cluster whose nodes and queue change all the while."""

import json
import os
import sys
from pathlib import Path
from statistics import quantiles

from rig.benchmark import Benchmark
from rig.commands import output_of
from rig.workspace import NAME, Workspace

NODES = 5000
JOBS = 10_000
# So that no command nears the time limit.
BATCH = 500
CONSOLE = Path(__file__).resolve().parents[2] / "console"
SUBMIT = "sbatch --quiet --hold --wrap true"
CHURN = f"while sleep 1; do scontrol update node={NAME}-cpu-0 state=drain reason=$RANDOM; {SUBMIT}; done"


def slow_frame(workspace: Workspace) -> float:
    with workspace.cluster(static=1, dynamic=NODES - 1, config={"MaxJobCount": str(2 * JOBS)}) as cluster:
        cluster.deploy()
        for _ in range(JOBS // BATCH):
            cluster.ssh(f"seq {BATCH} | xargs -P 4 -I N {SUBMIT} --job-name job-N")
        cluster.ssh(f"setsid --fork bash -c '{CHURN}' </dev/null >/dev/null 2>&1")
        command = json.dumps(["env", f"HOSTLER_HOME={workspace.state}", str(workspace.program)])
        pages = json.loads(output_of(
            ["env", "-C", CONSOLE, "node_modules/.bin/vite-node", "tests/scrolling.ts", NAME],
            {**os.environ, "HOSTLER_COMMAND": command},
        ))
    slow = []
    for name, page in pages.items():
        if page["items"] < (JOBS if name == "jobs" else NODES):
            raise RuntimeError(f"the {name} page had only {page['items']} items")
        frames = page["frames"]
        slow.append(quantiles(frames, n=20)[-1])
        print(f"  {name}: {page['items']} items, {1000 * len(frames) / sum(frames):.0f} frames a second, "
              f"95% within {slow[-1]:.1f} ms, the slowest {max(frames):.0f} ms", file=sys.stderr)
    return float(max(slow))


TITLE = f"Scrolling the console with {NODES:,} nodes and {JOBS:,} jobs: 95% of frames, on the slowest page"
# Two refreshes of a 60 Hz screen.
BENCHMARK = Benchmark("console-scrolling", TITLE, "ms", slow_frame, None, limit=34, repeats=1)
