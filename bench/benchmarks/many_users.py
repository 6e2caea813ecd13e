"""Many users and accounts added to a running cluster, beside one sacctmgr call for each on a cluster like it."""

import json
import sys
import time
from collections.abc import Callable

from rig.benchmark import Benchmark
from rig.workspace import Cluster, Workspace

USERS = 1000
ACCOUNTS = 50
ONE_CALL_EACH = f"""set -e
for n in $(seq 0 {ACCOUNTS - 1}); do sacctmgr -i add account account$n; done
for n in $(seq 0 {USERS - 1}); do sacctmgr -i add user user$n account=account$((n % {ACCOUNTS})); done
"""


def deploy_with(cluster: Cluster, **keys: object) -> None:
    cluster.file.write_text(json.dumps({**json.loads(cluster.file.read_text()), **keys}))
    cluster.deploy()


def add_by_file(cluster: Cluster) -> None:
    accounts = [{"name": f"account{n}"} for n in range(ACCOUNTS)]
    users = [{"name": f"user{n}", "accounts": [f"account{n % ACCOUNTS}"]} for n in range(USERS)]
    deploy_with(cluster, accounting={"accounts": accounts}, users=users)


def add_by_hand(cluster: Cluster) -> None:
    cluster.ssh(ONE_CALL_EACH, node="controller")


def seconds_to(add: Callable[[Cluster], None], workspace: Workspace) -> float:
    with workspace.cluster(static=2) as cluster:
        deploy_with(cluster, accounting={})
        start = time.monotonic()
        add(cluster)
        seconds = time.monotonic() - start
        added = int(cluster.ssh("sacctmgr -nP show assoc format=User | grep -c '^user[0-9]'"))
        if added != USERS:
            raise RuntimeError(f"Slurm has {added} of {USERS} users")
        return seconds


def hostler(workspace: Workspace) -> float:
    by_hand, by_file = seconds_to(add_by_hand, workspace), seconds_to(add_by_file, workspace)
    print(f"  {by_file:.2f} s by deploy, {by_hand:.2f} s by hand", file=sys.stderr)
    return by_file / by_hand


TITLE = f"{USERS:,} users in {ACCOUNTS} accounts, as a share of one `sacctmgr` call each"
BENCHMARK = Benchmark("many-users", TITLE, "x", hostler, None, limit=0.2)
