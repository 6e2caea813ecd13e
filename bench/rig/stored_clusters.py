"""A director that stores more clusters than one machine could run: copies of one whose create was cancelled."""

import json
import secrets
import sqlite3
import time
import urllib.request
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from .commands import TIME_LIMIT
from .workspace import Workspace

CLUSTERS = "/v1/projects/demo/locations/us-central1/clusters"
WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))
ORIGINAL = "stored0000"
MACHINE = {"zone": "us-central1-a", "machineType": "n2-standard-2"}
HOME = [{"id": "home", "localMount": "/home"}]
SETS = ["base", "burst"]
FILESTORE = {
    "filestore": "projects/demo/locations/us-central1-a/instances/home",
    "fileShares": [{"capacityGb": 1024, "fileShare": "share"}],
    "tier": "ZONAL",
}
SPEC = {
    "labels": {"env": "bench"},
    "networkResources": {"net": {"config": {"newNetwork": {"network": "projects/demo/global/networks/net"}}}},
    "storageResources": {"home": {"config": {"newFilestore": FILESTORE}}},
    "computeResources": {id: {"config": {"newOnDemandInstances": MACHINE}} for id in SETS},
    "orchestrator": {
        "slurm": {
            # The script keeps the create from ending before it is cancelled.
            "loginNodes": {"count": 1, **MACHINE, "storageConfigs": HOME, "startupScript": "sleep 300"},
            "nodeSets": [{"id": id, "computeId": id, "maxDynamicNodeCount": 8, "storageConfigs": HOME} for id in SETS],
            "partitions": [{"id": "main", "nodeSetIds": SETS}],
        }
    },
}


@dataclass(frozen=True)
class Server:
    url: str
    token: str

    def call(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Authorization": f"Bearer {self.token}"})
        with WITHOUT_PROXY.open(request, timeout=TIME_LIMIT) as reply:
            return json.load(reply)


def create_and_cancel(server: Server) -> str:
    """Returns the operation's id."""
    name: str = server.call(f"{CLUSTERS}?clusterId={ORIGINAL}", SPEC)["name"]
    server.call(f"/v1/{name}:cancel", {})
    deadline = time.monotonic() + TIME_LIMIT
    while not server.call(f"/v1/{name}")["done"]:
        if time.monotonic() > deadline:
            raise RuntimeError(f"{name} was not cancelled")
        time.sleep(0.05)
    return name.rpartition("/")[2]


def copy_rows(database: sqlite3.Connection, names: list[str], operation: str) -> None:
    (uid,) = database.execute("SELECT uid FROM clusters").fetchone()
    for table, key in [("clusters", "uid"), ("operations", "cluster_uid")]:
        columns = [name for _, name, *_ in database.execute(f"PRAGMA table_info({table})") if name != "sequence"]
        renamed = ", ".join(f"replace(replace(replace({column}, ?1, ?2), ?3, ?4), ?5, ?6)" for column in columns)
        database.executemany(
            f"INSERT INTO {table} ({', '.join(columns)}) SELECT {renamed} FROM {table} WHERE {key} = ?3",
            [
                (ORIGINAL, name, uid, f"{uid[:-8]}{index:08x}", operation, operation[:-8] + secrets.token_hex(4))
                for index, name in enumerate(names)
            ],
        )


@contextmanager
def serving_stored(workspace: Workspace, count: int) -> Iterator[tuple[Server, list[str]]]:
    """Gives the server and each cluster's path."""
    token = workspace.hostler("token", "create", "--role", "editor").strip()
    names = [f"stored{number:04}" for number in range(count)]
    with workspace.serving() as url:
        operation = create_and_cancel(Server(url, token))
    with closing(sqlite3.connect(workspace.state / "director.db")) as database:
        with closing(sqlite3.connect(":memory:")) as before:
            database.backup(before)
            try:
                with database:
                    copy_rows(database, names[1:], operation)
                with workspace.serving() as url:
                    yield Server(url, token), [f"{CLUSTERS}/{name}" for name in names]
            finally:
                before.backup(database)
                workspace.hostler("delete", ORIGINAL, "--auto-approve")
                workspace.stop_director()
