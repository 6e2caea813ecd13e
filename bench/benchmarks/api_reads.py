"""Reading clusters on Google's routes from a director that stores many: beside its empty route, and in a deploy."""

import json
import sys
import time

from rig.benchmark import Benchmark
from rig.load import CLIENTS, load_during
from rig.stored_clusters import serving_stored
from rig.workspace import NAME, Workspace

STORED = 1000
SECONDS = 5
NODES = 8
# Beyond this share of its one core, wrk would be measuring itself.
GENERATOR_LIMIT = 0.9


def time_over_health(workspace: Workspace) -> float:
    with serving_stored(workspace, STORED) as (server, paths):
        for path in paths:
            if not path.endswith(server.call(path)["name"]):
                raise RuntimeError(f"{path} gave another cluster")
        health, reads = (
            load_during(lambda: time.sleep(SECONDS), server.url, server.token, asked)
            for asked in [["/hostler/v1/health"], paths]
        )
    print(f"  health: {health}\n  clusters: {reads}", file=sys.stderr)
    if any(load.failed or load.own_share_of_a_core > GENERATOR_LIMIT for load in [health, reads]):
        raise RuntimeError("requests failed, or wrk was the bottleneck")
    # Each client always has one request open, so the mean times are in the inverse ratio of the rates.
    return health.rate / reads.rate


def slowest_during_deploy(workspace: Workspace) -> float:
    file = workspace.folder / "deployed.json"
    nodes = {"id": "cpu", "machineType": "n1-standard-2", "staticNodeCount": NODES}
    file.write_text(json.dumps({"name": NAME, "nodeSets": [nodes]}))

    def deploy() -> None:
        workspace.hostler("deploy", file, "--auto-approve")
        workspace.hostler("ssh", NAME, "--", f"srun -N{NODES} true")

    with serving_stored(workspace, STORED) as (server, paths):
        try:
            reads = load_during(deploy, server.url, server.token, paths)
        finally:
            workspace.hostler("delete", NAME, "--auto-approve")
    print(f"  {reads}, in {reads.seconds:.1f} s", file=sys.stderr)
    if reads.failed:
        # The verdict is on a median, which would hide a failure in one run of several.
        raise RuntimeError("requests failed during the deploy")
    return reads.slowest_ms / 1000


TITLE = f"Reading one of {STORED:,} clusters with {CLIENTS} clients, over the empty route's time"
BENCHMARK = Benchmark("api-reads", TITLE, "x", time_over_health, None, limit=3)
DURING_DEPLOY = Benchmark(
    "api-in-deploy", "The slowest such read during a `deploy`; none may fail", "s", slowest_during_deploy, None, limit=2
)
