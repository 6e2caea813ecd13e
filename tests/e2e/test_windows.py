"""Maintenance windows hold back the updates that take machines out of service. In this order."""

import pytest
from harness.specs import cluster_spec, maintenance_window, node_set
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

NEW_DATA = {"data": {"config": {"controllerShare": {"name": "data"}}}}
LATER = maintenance_window(days=3)


def spec(script, policy=LATER, **keys):
    return cluster_spec(node_set(startupScript=f"echo {script} >/etc/edition"), maintenancePolicy=policy, **keys)


@pytest.fixture(scope="module")
def cluster(caller):
    with Workspace(caller) as workspace:
        yield workspace.deploy(spec("first", storageResources=NEW_DATA))


def edition(cluster):
    return cluster.output("srun cat /etc/edition")


def update_waits(cluster):
    return "updateWaitsUntil" in cluster.workspace.query("nodes", "lab")


def data_folders(cluster):
    return list(cluster.workspace.state.glob("clusters/*/storage/data"))


def test_a_harmless_update_does_not_wait(cluster):
    output = cluster.workspace.deploy(spec("first", storageResources=NEW_DATA, users=[{"name": "bob"}])).deploy_output
    assert "is ready" in output and "maintenance window" not in output
    assert cluster.succeeds("id bob")


def test_a_rebuild_waits_and_so_does_the_storage_that_goes_with_it(cluster):
    output = cluster.workspace.deploy(spec("second"), "--delete-data").deploy_output
    assert "so it waits for the maintenance window at" in output and "runs as it did" in output
    assert "An update waits for the maintenance window" in cluster.workspace.hostler("nodes", "lab").stderr
    assert "waits for the maintenance window" in str(cluster.events())
    assert edition(cluster) == "first"
    assert cluster.succeeds("id bob") and data_folders(cluster)


def test_it_still_waits_after_a_reboot(cluster):
    cluster.reboot()
    wait_for("the cluster", cluster.describe, lambda view: view["state"] == "READY")
    assert "an update waits for the maintenance window" in cluster.describe()["stateMessage"]
    assert edition(cluster) == "first" and data_folders(cluster)


def test_an_update_by_flags_does_not_queue_behind_it(cluster):
    assert "runs as it did" in cluster.workspace.hostler("update", "lab", "--description", "new", "-q").stdout


def test_the_same_file_goes_ahead_with_ignore_windows(cluster):
    output = cluster.workspace.deploy(spec("second"), "--delete-data", "--ignore-windows").deploy_output
    assert "takes its place" in output and "rebuilt (new start-up script)" in output
    assert edition(cluster) == "second"
    assert not update_waits(cluster) and not data_folders(cluster)


def test_the_old_file_takes_a_waiting_update_back(cluster):
    cluster.workspace.deploy(spec("mistake"))
    assert update_waits(cluster)
    assert "(no changes)" in cluster.workspace.deploy(spec("second")).deploy_output
    assert not update_waits(cluster)


def test_the_controller_goes_ahead_by_itself_when_the_window_opens(cluster):
    old = cluster.first_processes()["cpu-0"]
    assert "runs as it did" in cluster.workspace.deploy(spec("third", maintenance_window(seconds=10))).deploy_output
    cluster.workspace.director().kill()
    wait_for("the old machine to go", lambda: not old.runs())
    wait_until_equal("the node", lambda: edition(cluster), "third")
