"""One cluster on the stand-in cloud is changed, mended and deleted. The tests run in order."""

import copy

import pytest
from cloud import ZONE, open_cloud
from cloud.audits import GCE
from harness.specs import cluster_spec, node_set

pytestmark = pytest.mark.long

FILESTORE = {"filestore": "vault", "tier": "ZONAL", "fileShares": [{"fileShare": "vault", "capacityGb": 1024}]}
SMALL = cluster_spec(
    node_set(static=0, dynamic=1),
    loginNodes={"storageConfigs": [{"id": "vault", "localMount": "/vault"}]},
    storageResources={"vault": {"config": {"newFilestore": FILESTORE}, "deletionProtection": {"enabled": True}}},
    networkResources={"main": {"config": {"newNetwork": {"network": "main"}}}},
    services=["file.googleapis.com"],
    zone=ZONE,
)
LARGE = copy.deepcopy(SMALL)
LARGE["storageResources"] |= {
    "bucket": {"config": {"newBucket": {"bucket": "lab-results", "options": {"versioning": True}}}},
    "archive": {"config": {"existingBucket": {"bucket": "archive"}}},
    "served": {"config": {"newNfsServer": {"server": "lab-nfs", "remoteMount": "/exports/served"}}},
}
LARGE["loginNodes"]["storageConfigs"] += [{"id": id, "localMount": f"/{id}"} for id in ("bucket", "served")]
LARGE["networkResources"]["main"]["firewallRules"] = [
    {"name": "notebooks", "sourceRanges": ["192.0.2.0/24"], "allow": [{"protocol": "tcp", "ports": ["8888"]}]}
]
LARGE["networkResources"]["spare"] = {"config": {"newNetwork": {"network": "spare"}}}
INSTANCES = f"projects/example-project/zones/{ZONE}/instances"


@pytest.fixture(scope="module")
def cloud():
    with open_cloud() as cloud:
        cloud.service_usage.disabled[cloud.project].add("file.googleapis.com")
        cloud.do("storage", "POST", "/storage/v1/b", {"name": "archive"}, project=cloud.project)
        cloud.empty = cloud.snapshot()
        yield cloud


@pytest.fixture(scope="module")
def cluster(cloud):
    with cloud.workspace() as workspace:
        yield workspace.deploy(SMALL, *GCE)


def names_in(cloud, kind):
    return sorted(resource.name for resource in cloud.made(kind) if not resource.removed)


def test_storage_and_networks_come_and_go(cloud, cluster):
    before = set(cloud.snapshot())

    cluster.workspace.deploy(LARGE, *GCE)
    cluster.ssh("sudo touch /vault/a /bucket/b /served/c")
    cloud.do("storage", "POST", "/upload/storage/v1/b/lab-results/o", b"1", uploadType="media", name="a/b c")
    assert cloud.machine("lab-nfs").run("ls /exports/served").stdout == "c\n"
    assert names_in(cloud, "networks") == ["main", "spare"] and "notebooks" in names_in(cloud, "firewalls")
    assert any("archive" in grant and "lab-nodes@" in grant for grant in cloud.snapshot())

    assert "--delete-data" in cluster.workspace.deploy(SMALL, *GCE, status=2).deploy_output
    cluster.workspace.deploy(SMALL, *GCE, "--delete-data")
    assert set(cloud.snapshot()) == before
    assert cluster.output("ls /vault") == "a"


def test_a_stopped_controller_is_named_and_started_again(cloud, cluster):
    cloud.do("compute", "POST", f"{INSTANCES}/lab-controller/stop")

    assert "has stopped" in cluster.workspace.hostler("nodes", "lab", status=1).stderr
    assert "no changes" in cluster.workspace.deploy(SMALL, *GCE).deploy_output
    cluster.await_healthy()


def test_another_machine_type_replaces_the_controller_and_keeps_its_files(cloud, cluster):
    cluster.ssh("touch mine")
    address = cloud.instances()["lab-controller"].body["networkInterfaces"][0]["networkIP"]
    larger = copy.deepcopy(SMALL) | {"controller": {"machineType": "n2-standard-8"}}
    larger["storageResources"]["vault"]["config"]["newFilestore"]["fileShares"][0]["capacityGb"] = 2048

    assert "gets a new machine" in cluster.workspace.deploy(larger, *GCE).deploy_output

    controller = cloud.instances()["lab-controller"].body
    assert controller["machineType"].endswith("/n2-standard-8")
    assert controller["networkInterfaces"][0]["networkIP"] == address
    assert cloud.made("filestores")[0].body["fileShares"][0]["capacityGb"] == "2048"
    assert cluster.output("srun ls mine") == "mine"


def test_protected_storage_is_kept_until_its_marks_allow_a_delete(cloud, cluster):
    with cloud.workspace() as other:
        assert "protected" in other.hostler("delete", "lab", *GCE, "--auto-approve", status=1).stderr
        notes = cluster.workspace.hostler("delete", "lab", "--keep-storage", "--auto-approve").stdout
        assert all(name in notes for name in ("Filestore vault", "disk lab-controller-state", "network main"))
        assert not cloud.instances() and not names_in(cloud, "routers") and names_in(cloud, "buckets") == ["archive"]
        (listed,) = other.query("list", *GCE)["clusters"]
        assert listed["onlyInCloud"] and "1 Filestore" in listed["cloudResources"]

        (vault,) = cloud.made("filestores")
        vault.body["deletionProtectionEnabled"] = False
        other.hostler("delete", listed["uid"], *GCE, "--auto-approve")

    assert cloud.snapshot() == cloud.empty
