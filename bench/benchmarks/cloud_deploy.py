"""A deploy on the stand-in cloud, beside the longest chain of the delays that it has to wait for."""

import time

from rig.benchmark import Benchmark
from rig.stand_in import open_stand_in
from rig.workspace import Workspace

# Seconds to make one. They are chosen, not measured on Google Cloud.
DELAYS = {
    "serviceAccounts": 10,
    "networks": 20,
    "subnetworks": 15,
    "firewalls": 10,
    "routers": 10,
    "disks": 5,
    "filestores": 120,
    "instances": 30,
}
# What each step cannot begin without. A machine needs its storage only once it runs.
NEEDS = {
    "subnetworks": ["networks"],
    "firewalls": ["networks"],
    "routers": ["subnetworks"],
    # It takes a range of the network that no subnetwork has.
    "filestores": ["subnetworks"],
    "controller": ["subnetworks", "disks", "serviceAccounts"],
    "nodes": ["controller", "firewalls", "routers"],
}
FILESTORE = {"filestore": "home", "tier": "ZONAL", "fileShares": [{"fileShare": "home", "capacityGb": 1024}]}
HOME = {"id": "home", "localMount": "/home"}
SPEC = {
    "name": "bench",
    "storageResources": {"home": {"config": {"newFilestore": FILESTORE}}},
    "nodeSets": [{"id": "gpu", "machineType": "a3-megagpu-8g", "staticNodeCount": 2, "storageConfigs": [HOME]}],
}


def end_of(step: str) -> float:
    return DELAYS.get(step, DELAYS["instances"]) + max(map(end_of, NEEDS.get(step, [])), default=0)


def chain_seconds() -> float:
    return max(map(end_of, NEEDS))


def hostler(workspace: Workspace) -> float:
    with open_stand_in(workspace.program) as stand_in:
        stand_in.cloud.faults.delays.update(DELAYS)
        start = time.monotonic()
        stand_in.deploy(SPEC)
        seconds = time.monotonic() - start
        if (states := stand_in.hostler("ssh", "bench", "--", "sinfo -hN -o %t").split()) != ["idle", "idle"]:
            raise RuntimeError(f"deploy returned with its nodes {states}")
        return seconds


BENCHMARK = Benchmark(
    "cloud-deploy", "A cloud `deploy`, beside its longest chain", "s", hostler, chain_seconds, limit=1.1, repeats=1
)
