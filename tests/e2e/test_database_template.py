"""Local clusters start from one kept, empty database, and share nothing else through it."""

import pytest
from harness.specs import cluster_spec
from harness.workspace import Workspace

TEMPLATE = "/opt/hostler/program/database.tar"


@pytest.fixture(scope="module")
def first(each_user):
    with Workspace(each_user) as workspace:
        yield workspace.deploy(cluster_spec(accounting={"accounts": [{"name": "physics"}]}))


def kept(workspace):
    (file,) = workspace.state.glob("cache/database/*")
    return file


def test_a_cluster_cannot_change_it(first):
    assert first.succeeds(f"test -s {TEMPLATE}", "controller")
    assert not first.succeeds(f"sudo truncate -s 0 {TEMPLATE} || sudo rm {TEMPLATE}", "controller")


def test_the_database_knows_users_by_their_socket_alone(first):
    assert first.succeeds("sudo -u slurm mariadb -e 'USE slurm_acct_db'", "controller")
    assert not first.succeeds("mariadb --user=root -e 'SELECT 1'", "controller")


def test_a_second_cluster_starts_from_it_with_none_of_the_firsts_records(first):
    made = kept(first.workspace).stat().st_mtime_ns

    second = first.workspace.deploy(cluster_spec(), "--name", "second")

    assert kept(first.workspace).stat().st_mtime_ns == made
    assert second.output(f"stat -c %s {TEMPLATE}", "controller") == str(kept(first.workspace).stat().st_size)
    assert second.output("sacctmgr -nP show clusters format=cluster") == "second"
    assert "physics" not in second.output("sacctmgr -nP show accounts")
    second.slurm.submit("true").await_recorded("COMPLETED")


def test_the_cache_may_be_removed(first):
    first.workspace.run("rm", "-r", first.workspace.state / "cache")

    first.reboot()

    first.await_healthy()
    assert "physics" in first.output("sacctmgr -nP show accounts")
