"""Google's routes, and small clusters in Google's form."""

from dataclasses import dataclass, replace

from .api import Api
from .waiting import wait_for

HOME = [{"id": "home", "localMount": "/home"}]
CANCELLED = 1


def google_node_set(id="cpu", static=1, **keys):
    counts = {"staticNodeCount": str(static)} if static else {}
    return {"id": id, "computeId": "plain", "storageConfigs": HOME, **counts, **keys}


def google_cluster(*node_sets, project="demo", region="us-central1", login=None, **keys):
    """As the server gives it back: no field is empty, and 64-bit numbers are strings."""
    machine = {"zone": f"{region}-a", "machineType": "n2-standard-2"}
    filestore = {
        "filestore": f"projects/{project}/locations/{region}-a/instances/home",
        "fileShares": [{"capacityGb": "1024", "fileShare": "share"}],
        "tier": "ZONAL",
    }
    node_sets = list(node_sets or [google_node_set()])
    slurm = {
        "loginNodes": {"count": "1", **machine, **(login or {})},
        "nodeSets": node_sets,
        "partitions": [{"id": "main", "nodeSetIds": [node_set["id"] for node_set in node_sets]}],
    }
    return {
        "networkResources": {"net": {"config": {"newNetwork": {"network": f"projects/{project}/global/networks/net"}}}},
        "storageResources": {"home": {"config": {"newFilestore": filestore}}},
        "computeResources": {"plain": {"config": {"newOnDemandInstances": machine}}},
        "orchestrator": {"slurm": slurm},
        **keys,
    }


def slurm_part(**keys):
    """The body of a patch."""
    return {"orchestrator": {"slurm": keys}}


def without_output(cluster):
    """What is left of a cluster that v1 shows, once the output-only fields are gone."""
    kept = {key: cluster[key] for key in cluster.keys() - {"name", "createTime", "updateTime", "reconciling"}}
    for kind in kept.keys() & {"networkResources", "storageResources"}:
        kept[kind] = {id: {"config": resource["config"]} for id, resource in kept[kind].items()}
    slurm = kept["orchestrator"]["slurm"]
    login = {key: value for key, value in slurm["loginNodes"].items() if key != "instances"}
    return {**kept, **slurm_part(**{**slurm, "loginNodes": login})}


@dataclass(frozen=True)
class Location:
    """One project's region on one version of the routes. A change returns its reply, which `finish` waits for."""

    api: Api
    project: str = "demo"
    region: str = "us-central1"
    version: str = "v1"

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def name(self):
        return f"projects/{self.project}/locations/{self.region}"

    def name_of(self, cluster):
        return f"{self.name}/clusters/{cluster}"

    def send(self, method, path, body=None, **query):
        return self.api.send(method, f"/{self.version}/{self.name}/{path}", body, **query)

    def get(self, path, **query):
        __tracebackhide__ = True
        return self.send("GET", path, **query).accepted()

    def cluster(self, id):
        return self.get(f"clusters/{id}")

    def slurm(self, id):
        return self.cluster(id)["orchestrator"]["slurm"]

    def ids(self, path, **query):
        """The last part of each name on one page of a list."""
        items = self.get(path, **query).get(path.rpartition("/")[2], [])
        return [item["name"].rpartition("/")[2] for item in items]

    def create(self, id, cluster, **query):
        return self.send("POST", "clusters", cluster, clusterId=id, **query)

    def patch(self, id, mask, cluster, **query):
        return self.send("PATCH", f"clusters/{id}", cluster, updateMask=mask, **query)

    def delete(self, id, **query):
        return self.send("DELETE", f"clusters/{id}", **query)

    def on_operation(self, method, started, suffix="", body=None):
        return self.api.send(method, f"/{self.version}/{started.accepted()['name']}{suffix}", body)

    def operation(self, started):
        return self.on_operation("GET", started).accepted()

    def cancel(self, started):
        return self.on_operation("POST", started, ":cancel", {})

    def await_end(self, started):
        __tracebackhide__ = True
        return wait_for("the operation to end", lambda: self.operation(started), lambda seen: seen.get("done"))

    def finish(self, started):
        """Waits for it to succeed."""
        __tracebackhide__ = True
        operation = self.await_end(started)
        assert "error" not in operation, operation["error"]
        return operation
