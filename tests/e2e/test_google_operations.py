"""Operations on Google's routes: one at a time for a cluster, cancelled, overtaken, and resumed by a new director."""

import uuid

import pytest
from harness.api import Api
from harness.google import CANCELLED, Location, google_cluster, google_node_set, slurm_part
from harness.waiting import wait_for, wait_until_equal

MOST_UNDER_WAY = 16
NODE_SETS = "orchestrator.slurm.node_sets"
LOGIN_SCRIPT = "orchestrator.slurm.login_nodes.startup_script"


def held_until(gate):
    """A machine with this script is not ready until `open_gate`. On a login node, it holds up the operation."""
    return {"startupScript": f"until [ -e /home/{gate} ]; do sleep 0.1; done"}


def open_gate(cluster, gate):
    def opened():
        return cluster.ssh(f"sudo touch /home/{gate}", "controller", status=None).returncode == 0

    wait_for("the controller to take logins", opened)


def step_states(operation):
    return {step["state"] for step in operation["metadata"].get("progress", {}).get("steps", [])}


def await_login_step(v1, started):
    held = {"createLoginNode": {}, "state": "IN_PROGRESS"}
    wait_for("the login node's step", lambda: held in v1.operation(started)["metadata"]["progress"]["steps"])


def resize(v1, count):
    return v1.patch("lab", NODE_SETS, slurm_part(nodeSets=[google_node_set(static=count)]))


def describe_as(v1, text):
    return v1.patch("lab", "description", {"description": text})


@pytest.fixture
def v1(workspace):
    return Location(Api.on_socket(workspace))


@pytest.fixture
def creating(v1):
    """The create of "lab", which waits at the gate "first"."""
    started = v1.create("lab", google_cluster(login=held_until("first")))
    await_login_step(v1, started)
    return started


def test_updates_are_stored_at_once_wait_their_turn_and_outlive_the_director(workspace, v1, creating):
    queued = [describe_as(v1, "kept"), resize(v1, 2)]
    withdrawn = v1.patch("lab", "labels", {"labels": {"taken": "back"}})
    assert v1.cluster("lab")["labels"] == {"taken": "back"}

    assert withdrawn.body["name"].rpartition("/")[2] in v1.cancel(queued[1]).refused("FAILED_PRECONDITION")
    assert v1.cancel(withdrawn).accepted() == {}
    assert v1.await_end(withdrawn)["error"]["code"] == CANCELLED
    assert v1.operation(withdrawn)["metadata"]["requestedCancellation"] is True
    workspace.director().kill()
    cluster = workspace.cluster("lab")

    stored = v1.cluster("lab")
    assert (stored["description"], stored["reconciling"], stored.get("labels")) == ("kept", True, None)
    assert [v1.operation(each)["done"] for each in [creating, *queued]] == [False] * 3
    assert step_states(v1.operation(queued[1])) == {"WAITING"}
    open_gate(cluster, "first")
    ends = [v1.finish(each)["metadata"]["endTime"][:19] for each in [creating, *queued]]
    assert ends == sorted(ends)
    assert not v1.cluster("lab").get("reconciling")
    assert sorted(cluster.output("srun -N2 hostname").split()) == cluster.machines("cpu", 2)


def test_delete_overtakes_what_runs_and_what_waits(workspace, v1, creating):
    queued = [describe_as(v1, str(number)) for number in range(MOST_UNDER_WAY - 1)]
    request_id = str(uuid.uuid4())
    resize(v1, 2).refused("RESOURCE_EXHAUSTED")
    v1.on_operation("DELETE", creating).refused("FAILED_PRECONDITION")

    with workspace.cluster("lab").being_deleted():
        deleting = v1.delete("lab", requestId=request_id)
        deleted = v1.finish(deleting)

    assert {v1.operation(each)["error"]["code"] for each in [creating, *queued]} == {CANCELLED}
    assert deleted["response"] == {"@type": "type.googleapis.com/google.protobuf.Empty"}
    assert (deleted["metadata"]["verb"], step_states(deleted)) == ("delete", {"DONE"})
    assert any("deleteFilestoreInstance" in step for step in deleted["metadata"]["progress"]["steps"])
    assert v1.delete("lab", requestId=request_id).accepted()["name"] == deleted["name"]
    v1.send("GET", "clusters/lab").refused("NOT_FOUND")

    assert v1.on_operation("DELETE", deleting).accepted() == {}
    v1.on_operation("GET", deleting).refused("NOT_FOUND")
    assert len(v1.ids("operations")) == MOST_UNDER_WAY


def test_cancelled_create_leaves_a_failed_cluster_that_an_update_mends(workspace, v1, creating):
    v1.cancel(creating).accepted()
    assert v1.await_end(creating)["error"]["code"] == CANCELLED
    workspace.director().kill()

    cluster = workspace.cluster("lab")
    assert cluster.describe()["state"] == "FAILED"
    assert not v1.cluster("lab").get("reconciling")
    assert len(v1.ids("operations")) == 1

    v1.finish(v1.patch("lab", LOGIN_SCRIPT, {}))
    assert cluster.output("srun hostname") == "lab-cpu-0"


def test_cancelling_a_running_update_only_ends_its_waiting(workspace, v1):
    request_id = str(uuid.uuid4())
    created = v1.create("lab", google_cluster(), requestId=request_id)
    assert v1.create("lab", google_cluster(), requestId=request_id).accepted()["name"] == created.body["name"]
    v1.finish(created)
    cluster = workspace.cluster("lab")
    updating = v1.patch("lab", LOGIN_SCRIPT, slurm_part(loginNodes=held_until("second")))
    wait_until_equal("the login node", lambda: cluster.node_states()["login-001"], "CREATING")

    v1.cancel(updating).accepted()
    v1.cancel(created).accepted()

    assert v1.await_end(updating)["error"]["code"] == CANCELLED
    assert "error" not in v1.operation(created)
    assert v1.slurm("lab")["loginNodes"]["startupScript"] == held_until("second")["startupScript"]
    open_gate(cluster, "second")
    wait_until_equal("the cluster", lambda: cluster.describe()["state"], "READY")


def test_compute_nodes_that_wait_block_no_operation(workspace, v1):
    waiting = google_node_set(computeInstance=held_until("never"))
    v1.finish(v1.create("lab", google_cluster(waiting)))

    v1.finish(v1.patch("lab", NODE_SETS, slurm_part(nodeSets=[{**waiting, "staticNodeCount": "2"}])))
    v1.finish(describe_as(v1, "changed"))

    assert workspace.cluster("lab").node_states()["cpu-0"] == "CREATING"


def test_failed_create_gives_its_cause(v1):
    failing = google_cluster(login={"startupScript": "echo no licence $((6 * 7)); exit 3"})

    operation = v1.await_end(v1.create("lab", failing))

    assert "no licence 42" in operation["error"]["message"]
    assert operation["error"]["code"] > CANCELLED and "response" not in operation
    assert v1.ids("clusters") == ["lab"]
