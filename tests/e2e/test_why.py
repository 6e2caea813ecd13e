"""`hostler why`, for jobs and nodes."""

import pytest
from harness.processes import daemons_among
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_until_equal
from harness.workspace import Workspace


@pytest.fixture(scope="module")
def cluster(caller):
    spec = cluster_spec(
        node_set(),
        node_set("bad", static=0, dynamic=1, startupScript="echo the driver is missing; exit 3"),
        partitions=[{"id": "main", "nodeSetIds": ["cpu"]}, {"id": "bad", "nodeSetIds": ["bad"]}],
        defaultPartition="main",
    )
    with Workspace(caller) as workspace:
        yield workspace.deploy(spec)


def test_follows_a_job_from_the_queue_to_its_end(cluster):
    first = cluster.slurm.start_waiting_job()
    second = cluster.slurm.submit("exit 9")
    held = cluster.slurm.submit("true", "--hold")

    cluster.await_why(first.id, "is running on lab-cpu-0")
    assert "Resources" in cluster.await_why(second.id, "busy")
    cluster.await_why(held.id, f"scontrol release {held.id}")
    first.release()
    assert "exit code 9" in cluster.await_why(second.id, "FAILED")
    held.cancel()


def test_knows_an_ended_job_before_the_records_do(cluster):
    (slurmdbd,) = daemons_among(cluster.processes(), "slurmdbd")
    with slurmdbd.stopped():
        array = cluster.slurm.submit("exit $SLURM_ARRAY_TASK_ID", "--array=3-4")
        wait_until_equal("the tasks' ends", lambda: array.queued("State").split(), ["FAILED"] * 2)

        for task in (3, 4):
            answer = cluster.why(f"{array.id}_{task}")
            assert f"Job {array.id}_{task} of " in answer and f"FAILED, with exit code {task}:0" in answer


def test_knows_a_job_that_only_the_records_have(workspace):
    cluster = workspace.deploy(cluster_spec(node_set(), config={"MinJobAge": 2}))
    array = cluster.slurm.submit("exit $SLURM_ARRAY_TASK_ID", "--array=3-4")
    wait_until_equal("the tasks' records", lambda: array.recorded("JobID,State").split(),
                     [f"{array.id}_{task}|FAILED" for task in (3, 4)])
    wait_until_equal("Slurm to forget the tasks", lambda: cluster.output("squeue -h -t all"), "")

    assert "FAILED, with exit code 3:0" in cluster.why(f"{array.id}_3")


def test_joins_a_waiting_job_with_its_nodes_boot_log(cluster):
    job = cluster.slurm.submit("true", "-p", "bad")

    answer = cluster.await_why(job.id, "lab-bad-0 failed")

    assert "exited with status 3" in answer and "| the driver is missing" in answer
    job.cancel()


def test_names_an_administrators_reason_and_the_way_back(cluster):
    cluster.ssh("scontrol update nodename=lab-cpu-0 state=drain reason='bad fan'")

    answer = cluster.await_why("cpu-0", "bad fan")

    cluster.workspace.hostler(*answer.partition("To bring it back: hostler ")[2].split())
    cluster.await_why("lab-cpu-0", "is in service")


def test_unknown_subjects_are_errors(cluster):
    hostler = cluster.workspace.hostler

    assert "knows no job" in hostler("why", "lab", "9999", status=1).stderr
    assert "Did you mean lab-cpu-0?" in hostler("why", "lab", "cpv-0", status=1).stderr
    assert "not a job's id" in hostler("why", "lab", "1,2", status=2).stderr
