"""A cluster is kept from other clusters and from the host."""

import uuid
from pathlib import Path

import pytest
from harness.network import greeter_command, reaches_greeter
from harness.specs import cluster_spec
from harness.waiting import wait_for
from harness.workspace import Workspace


@pytest.fixture(scope="module")
def cluster(each_user):
    with Workspace(each_user) as workspace:
        yield workspace.deploy(cluster_spec())


def test_two_clusters_run_side_by_side_and_cannot_reach_each_other(cluster):
    other = cluster.workspace.deploy(cluster_spec(), "--name", "other")
    address = cluster.nodes()["login-001"]["address"]
    cluster.ssh("cat >greet && setsid --fork sh greet >/dev/null 2>&1", input=f"sleep infinity | {greeter_command()}")
    wait_for("the greeter to answer its own cluster", lambda: reaches_greeter(cluster, address, "cpu-0"))

    assert other.output("srun hostname") == "other-cpu-0"
    assert not reaches_greeter(other, address, "cpu-0")
    assert not other.succeeds("test -e greet")

    other.delete()
    assert cluster.output("srun hostname") == "lab-cpu-0"


@pytest.mark.parametrize("folder", ["/etc", "/var", "/tmp"])
def test_what_root_writes_stays_on_its_node(cluster, folder):
    path = Path(folder) / f"written-{uuid.uuid4().hex}"

    cluster.ssh(f"sudo touch {path}", "cpu-0")

    assert cluster.succeeds(f"test -e {path}", "cpu-0")
    assert not cluster.succeeds(f"test -e {path}", "login-001")
    assert not path.exists()


def test_root_cannot_write_to_usr(cluster):
    path = Path("/usr") / f"written-{uuid.uuid4().hex}"

    done = cluster.ssh(f"sudo touch {path}", "cpu-0", status=1)

    assert "Read-only file system" in done.stderr
    assert not path.exists()


@pytest.mark.parametrize("node", ["login-001", "cpu-0", "controller"])
def test_callers_home_is_not_visible(cluster, node):
    secret = cluster.workspace.write("private-notes", "")
    real_home = cluster.workspace.account.home
    on_host = real_home.stat()

    files = cluster.output("sudo find / -ignore_readdir_race -regex '/\\(proc\\|sys\\|usr\\)' -prune -o -print", node)

    assert "/etc/hostname" in files
    assert secret.name not in files
    assert cluster.output(f"sudo stat -c %d:%i {real_home} || true", node) != f"{on_host.st_dev}:{on_host.st_ino}"


def test_no_process_runs_as_the_hosts_root_or_as_the_caller(cluster):
    host_ids = {uid for process in cluster.processes() for uid in process.user_ids()}

    assert host_ids
    assert not host_ids & {0, cluster.workspace.account.uid}


def test_slurms_user_is_not_root_and_cannot_reach_the_stewards_files(cluster):
    assert cluster.slurm.setting("SlurmUser").startswith("slurm(")
    assert cluster.output("id -u slurm", "controller") != "0"
    daemons = {p.name: p for p in reversed(cluster.first_processes()["controller"].descendants())}
    for name in ["slurmctld", "slurmdbd"]:
        assert daemons[name].user_ids().isdisjoint(cluster.holder().user_ids())

    assert cluster.succeeds("sudo ls /opt/hostler/private", "controller")
    refused = cluster.ssh("sudo -u slurm ls /opt/hostler/private", "controller", status=2)
    assert "Permission denied" in refused.stderr
