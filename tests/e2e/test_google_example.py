"""What a user does on the cluster of examples/two-partitions.json, which is in Google's form."""

import pytest
from harness.paths import INPUTS
from harness.slurm import Job
from harness.workspace import Workspace


@pytest.fixture(scope="module")
def cluster(each_user):
    with Workspace(each_user) as workspace:
        yield workspace.deploy("two-partitions.json")


@pytest.fixture(scope="module")
def ssh_config(cluster):
    return cluster.workspace.write("ssh_config", cluster.workspace.hostler("ssh-config", cluster.name).stdout)


def test_static_nodes_are_idle_when_deploy_returns(cluster):
    states = cluster.slurm.node_states()
    assert [states.pop("base-0"), states.pop("base-1")] == ["idle", "idle"]
    assert list(states.values()) == ["idle~"] * 12


def test_batch_job_runs_on_two_nodes_and_is_accounted(cluster):
    job = Job(cluster, cluster.output("sbatch -N2 --wait --wrap 'srun hostname'").split()[-1])

    assert sorted(job.lines()) == cluster.machines("base", 2)
    job.await_recorded("COMPLETED")
    assert job.recorded("User,Partition,NNodes") == f"{cluster.workspace.account.login}|main|2"


def test_job_sees_the_gpus_it_asked_for(cluster):
    assert cluster.output("srun -p train --gres=gpu:2 printenv CUDA_VISIBLE_DEVICES") == "0,1"


def test_mpi_program_compiled_on_the_login_node_runs_across_nodes(cluster):
    cluster.ssh("cat >allreduce.c && mpicc -o allreduce allreduce.c", input=(INPUTS / "allreduce.c").read_text())

    lines = cluster.output("srun -N2 ./allreduce").splitlines()

    assert sorted(lines) == [f"{node} 3" for node in cluster.machines("base", 2)]


def test_scp_copies_both_ways(cluster, ssh_config):
    workspace = cluster.workspace
    workspace.write("sent", "by scp\n")

    workspace.run("scp", "-F", ssh_config, "sent", f"{cluster.name}:copied")
    workspace.run("scp", "-F", ssh_config, f"{cluster.machine('base-1')}:copied", "returned")

    assert (workspace.home / "returned").read_text() == "by scp\n"


def test_rsync_copies_a_folder(cluster, ssh_config):
    workspace = cluster.workspace
    workspace.folder("project")
    workspace.write("project/notes", "by rsync\n")

    workspace.run("rsync", "-a", "-e", f"ssh -F {ssh_config}", "project", f"{cluster.name}:")

    assert cluster.output("srun cat project/notes") == "by rsync"


def test_owner_has_a_home_sudo_and_slurms_administrator_level(cluster):
    login = cluster.workspace.account.login
    assert cluster.output("whoami; pwd").split() == [login, f"/home/{login}"]
    for node in ["login-001", "base-0", "controller"]:
        assert cluster.output("sudo whoami", node) == "root"
    assert cluster.output(f"sacctmgr -nP show user {login} format=AdminLevel") == "Administrator"


def test_deploy_says_what_stands_in_for_the_cloud(cluster):
    assert "reservation res1 stands for n2-standard-2 machines" in cluster.deploy_output
    assert "machine shapes are simulated" in cluster.deploy_output
    assert cluster.nodes()["base-0"]["machineType"] == "n2-standard-2"
