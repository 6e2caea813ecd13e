"""A process that dies is started again, and a running job does not notice."""

import pytest
from harness.paths import TESTED_IMAGE
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for
from harness.workspace import Workspace

pytestmark = pytest.mark.long

VICTIMS = [
    ("cpu-0", "slurmd"),
    ("cpu-0", "sackd" if TESTED_IMAGE else "munged"),
    ("cpu-0", "agent"),
    ("login-001", "sshd"),
    ("controller", "slurmctld"),
    ("controller", "slurmdbd"),
    ("controller", "mariadbd"),
    ("controller", "steward"),
    ("controller", "controller-agent"),
]


@pytest.fixture(scope="module")
def cluster(caller):
    with Workspace(caller) as workspace:
        yield workspace.deploy(cluster_spec(node_set(static=2)))


@pytest.fixture
def job(cluster):
    job = cluster.slurm.start_waiting_job("-N2", "--no-requeue")
    yield job
    job.release()


def kill_and_await_successor(parent, name):
    def candidates():
        return [process for process in parent.descendants() if process.name == name or process.plays(name)]

    before = candidates()
    before[0].kill()
    wait_for(f"a new {name}", lambda: set(candidates()) - set(before))


def check_job_survives(cluster, job):
    cluster.await_healthy()
    job.release()
    assert set(cluster.machines("cpu", 2)) <= set(job.finish())
    assert sorted(cluster.output("srun -N2 hostname").split()) == cluster.machines("cpu", 2)


def test_slurm_is_the_one_under_test(cluster):
    release = "slurm-wlm 24.11." if TESTED_IMAGE else cluster.workspace.run("/usr/sbin/slurmctld", "-V").stdout

    assert cluster.ssh("srun sinfo -V").stdout.startswith(release)
    assert cluster.slurm.setting("AuthType") == ("auth/slurm" if TESTED_IMAGE else "auth/munge")


@pytest.mark.parametrize(("machine", "name"), VICTIMS)
def test_job_survives_the_death_of(cluster, job, machine, name):
    machines = cluster.first_processes()
    if name == "slurmctld":
        cluster.slurm.await_saved()

    kill_and_await_successor(machines[machine], name)

    check_job_survives(cluster, job)
    assert cluster.first_processes() == machines


def test_job_survives_the_death_of_the_holders_server(cluster, job):
    machines = cluster.first_processes()

    kill_and_await_successor(cluster.holder(), "holder")

    check_job_survives(cluster, job)
    assert cluster.first_processes() == machines


def test_accounting_works_after_those_deaths(cluster):
    job = cluster.slurm.submit("true")

    job.await_recorded("COMPLETED")

    assert job.recorded("NNodes") == "1"


def test_static_node_whose_machine_is_lost_is_made_again(cluster):
    lost = cluster.first_processes()["cpu-1"]

    lost.kill()

    wait_for("a new machine", lambda: cluster.first_processes().get("cpu-1"))
    cluster.await_healthy()
    assert sorted(cluster.output("srun -N2 hostname").split()) == cluster.machines("cpu", 2)
    assert any(event["subject"] == "lab-cpu-1" and event.get("warning") for event in cluster.events())
