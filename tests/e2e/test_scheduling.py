"""The cluster file's shapes and job scripts, as Slurm applies them."""

import pytest
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

RESERVED = {"id": "reserved", "reservation": "projects/p/zones/us-central1-a/reservations/res1", "staticNodeCount": 1}


def recording(word):
    return f"echo {word} | tee -a /tmp/order-$SLURM_JOB_ID; chmod 666 /tmp/order-$SLURM_JOB_ID"


@pytest.fixture(scope="module")
def cluster(caller):
    spec = cluster_spec(
        node_set(machineType="n2-standard-8"),
        RESERVED,
        partitions=[{"id": "cpu", "nodeSetIds": ["cpu"]}, {"id": "gpu", "nodeSetIds": ["reserved"]}],
        defaultPartition="cpu",
        # More than nine, so that an order by name alone would show.
        prologBashScripts=[recording(f"prolog-{number}") for number in range(1, 12)],
        epilogBashScripts=[recording("epilog-b"), recording("epilog-a")],
        local={"reservations": {"res1": {"machineType": "a2-highgpu-2g"}}},
    )
    with Workspace(caller) as workspace:
        yield workspace.deploy(spec)


def test_prologs_and_epilogs_run_around_the_job_in_the_files_order(cluster):
    job = cluster.slurm.submit("echo job >>/tmp/order-$SLURM_JOB_ID")
    job.finish()

    expected = [*(f"prolog-{number}" for number in range(1, 12)), "job", "epilog-b", "epilog-a"]
    wait_until_equal("the order", lambda: cluster.output(f"cat /tmp/order-{job.id}", "cpu-0").split(), expected)
    assert "prolog-11" in cluster.log("cpu-0", "prolog")
    wait_for("the epilog's log", lambda: cluster.log("cpu-0", "epilog"), lambda log: "epilog-a" in log)


def test_node_has_its_machine_types_shape(cluster):
    cpus, memory_mib = map(int, cluster.output("sinfo -hN -p cpu -o '%c %m'").split())

    assert cpus == 8
    assert 28 * 1024 < memory_mib <= 32 * 1024


def test_job_waits_for_memory_although_cpus_are_free(cluster):
    first = cluster.slurm.start_waiting_job("--mem=20G")
    second = cluster.slurm.submit("echo ran", "--mem=20G")

    wait_until_equal("the second job's reason", lambda: second.queued("Reason"), "Resources")
    first.release()

    assert second.finish() == ["ran"]


def test_jobs_that_name_no_memory_share_a_node(cluster):
    jobs = [cluster.slurm.start_waiting_job() for _ in range(2)]

    assert [job.state() for job in jobs] == ["RUNNING", "RUNNING"]
    for job in jobs:
        job.release()


def test_job_that_needs_more_memory_than_any_node_is_refused(cluster):
    assert "Memory specification can not be satisfied" in cluster.ssh("srun --mem=33G true", status=1).stderr


def test_described_reservation_gives_its_machine_type_without_a_note(cluster):
    assert cluster.nodes()["reserved-0"]["machineType"] == "a2-highgpu-2g"
    assert cluster.output("srun -p gpu --gres=gpu:a100:2 printenv CUDA_VISIBLE_DEVICES") == "0,1"
    assert "stands for" not in cluster.deploy_output
