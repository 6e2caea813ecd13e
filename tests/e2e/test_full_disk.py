"""A director or a steward that cannot store its intent says so and makes nothing, and goes on once there is room."""

import pytest
from cloud import ZONE, open_cloud
from cloud.audits import await_instances, leaving_nothing
from harness.processes import daemons_among
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for

pytestmark = pytest.mark.long

FILL = "cat /dev/zero >{}/filler"
STEWARDS_FOLDER = "/var/lib/hostler/steward"


@pytest.fixture(scope="module")
def cloud():
    with open_cloud() as cloud:
        yield cloud


@pytest.fixture(scope="module")
def workspace(cloud):
    with leaving_nothing(cloud), cloud.workspace() as workspace:
        workspace.state = cloud.site.mount_small_disk(workspace.folder("state"), "16m")
        yield workspace


def spec(cloud):
    return cluster_spec(node_set(static=0, dynamic=1), provider="gce", project=cloud.project, zone=ZONE)


def test_the_directors_disk(cloud, workspace):
    empty = cloud.snapshot()
    file = workspace.cluster_file(spec(cloud))
    workspace.hostler("deploy", file, "--dry-run")
    workspace.run("sh", "-c", FILL.format("state"), status=1)

    refused = workspace.hostler("deploy", file, "--auto-approve", status=1)

    assert "director.db" in refused.stderr and "disk is full" in refused.stderr
    assert cloud.snapshot() == empty
    assert workspace.cluster_names() == []
    workspace.run("rm", "state/filler")
    assert workspace.deploy(spec(cloud)).describe()["state"] == "READY"


def test_the_stewards_disk(cloud, workspace):
    cluster, controller = workspace.cluster("lab"), cloud.machine("lab-controller")
    (steward,) = daemons_among(controller.processes(), "steward")
    with steward.stopped():
        controller.run(f"cd {STEWARDS_FOLDER} && mount -t tmpfs -o size=16m,mode=700 disk $PWD && cp -a * $PWD")
        steward.kill()
    cluster.await_healthy()
    controller.run(FILL.format(STEWARDS_FOLDER), status=1)

    job = cluster.slurm.submit("hostname")

    wait_for("the cause", lambda: cluster.describe().get("stateMessage", ""), lambda text: "disk is full" in text)
    assert await_instances(cloud, cluster, "cpu", 0) == []
    controller.run(f"rm {STEWARDS_FOLDER}/filler")
    assert job.finish() == ["lab-cpu-0"]
    assert [made.name for made in cloud.made("instances")].count("lab-cpu-0") == 1
