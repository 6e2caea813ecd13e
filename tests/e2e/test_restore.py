"""Backups of a local cluster. test_provider_contract.py has lost controllers and directors. The tests run in order."""

import io
import stat
import tarfile

import pytest
from harness.api import Api
from harness.processes import daemons_among
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

BACKUP = "lab.tar.gz"


@pytest.fixture(scope="module")
def workspace(each_user):
    with Workspace(each_user) as workspace:
        # In the other order, a new cluster would give them the opposite ids.
        workspace.deploy(cluster_spec(users=[{"name": "zoe"}]))
        workspace.deploy(cluster_spec(node_set(static=1), users=[{"name": "ada"}, {"name": "zoe"}]))
        yield workspace


def test_a_backup_disturbs_no_job_and_is_closed_to_others(workspace):
    cluster = workspace.cluster("lab")
    job = cluster.slurm.start_waiting_job()

    workspace.hostler("backup", "lab", BACKUP)

    assert stat.S_IMODE((workspace.home / BACKUP).stat().st_mode) == 0o600
    job.release()
    job.finish()
    assert job.queued("RestartCnt") == "0"
    assert "exists already" in workspace.hostler("backup", "lab", BACKUP, status=2).stderr


def test_a_file_that_is_cut_short_or_newer_changes_nothing(workspace):
    whole = (workspace.home / BACKUP).read_bytes()
    workspace.write("short", "").write_bytes(whole[:-4])
    with tarfile.open(workspace.write("newer", ""), "w:gz") as archive:
        label = tarfile.TarInfo("hostler-backup")
        label.size = 2
        archive.addfile(label, io.BytesIO(b"2\n"))
    before = workspace.cluster("lab").events()

    for name, cause in {"short": "not a whole backup", "newer": "newer hostler", "lab.yaml": "not a whole backup",
                        "absent": "there is no file"}.items():
        assert cause in workspace.hostler("restore", name, "--auto-approve", status=2).stderr
    assert "--auto-approve" in workspace.hostler("restore", BACKUP, status=1).stderr

    assert workspace.cluster("lab").events() == before


def test_a_cluster_that_the_director_has_is_not_imported(workspace):
    assert "has lab already" in workspace.hostler("import", "lab", status=1).stderr


def test_a_steward_that_has_only_just_started_gives_its_cluster_to_an_import(workspace):
    cluster = workspace.cluster("lab")
    (steward,) = daemons_among(cluster.processes(), "steward")
    server = next(one for one in cluster.holder().descendants() if one.plays("holder"))
    workspace.director().kill()
    for file in workspace.state.glob("director.db*"):
        file.unlink()
    api = Api.on_socket(workspace)

    # The steward's first pass waits for the holder's list of machines.
    with server.stopped():
        steward.kill()
        wait_for("the new steward's socket", lambda: api.send("POST", "/hostler/v1/clusters/lab/import"),
                 lambda reply: reply.status != 404).accepted()

    assert workspace.cluster("lab").uid == cluster.uid
    cluster.await_healthy()


def test_a_running_cluster_goes_back_to_its_backup(workspace):
    cluster = workspace.cluster("lab")
    cluster.slurm.submit_held("true", "--job-name=later")

    workspace.hostler("restore", BACKUP, "--auto-approve")

    assert "later" not in cluster.output("squeue; sacct")
    # It was running at the backup.
    wait_until_equal("job 1's second run", lambda: cluster.output("sacct -nXP -j 1 -o State"), "COMPLETED")


def test_a_deleted_cluster_is_made_again_with_its_users_ids(workspace):
    ids = workspace.cluster("lab").output("id ada; id zoe")
    workspace.cluster("lab").delete()

    workspace.hostler("restore", BACKUP, "--auto-approve")

    cluster = workspace.cluster("lab")
    # The job that ran at the backup runs again, in a new home.
    cluster.ssh("touch release-1")
    assert cluster.output("id ada; id zoe") == ids
    wait_until_equal("the record of job 1", lambda: cluster.output("sacct -nXP -j 1 -o JobID"), "1")
    assert cluster.output("srun hostname", user="ada") == "lab-cpu-0"
