"""`create` and `update` with gcloud's flags, on the cluster of examples/create-with-flags.sh."""

import json

import pytest
from harness.paths import EXAMPLES
from harness.waiting import wait_until_equal
from harness.workspace import Workspace

LOGIN = "--slurm-login-node=machineType=n2-standard-2,zone=europe-west4-a"
NFS = "id=share,serverIpAddress=10.9.8.7,remoteMount=/exports/team"


@pytest.fixture(scope="module")
def cluster(caller):
    with Workspace(caller) as workspace:
        script = workspace.write("create.sh", (EXAMPLES / "create-with-flags.sh").read_text())
        workspace.run("sh", script, workspace.account.program, "create")
        yield workspace.cluster("flags01")


def update(cluster, *flags, **options):
    done = cluster.workspace.hostler("update", cluster.name, *flags, **options)
    return done.stdout + done.stderr


def test_the_guides_flags_give_a_running_cluster(cluster):
    lines = cluster.output("sinfo -h -o '%P %D %G'").splitlines()

    assert sorted(lines) == ["cheap 4 (null)", "main* 2 gpu:h200:8"]
    assert cluster.output("srun --gres=gpu:8 printenv CUDA_VISIBLE_DEVICES") == "0,1,2,3,4,5,6,7"
    assert cluster.output("srun -p cheap hostname").startswith(cluster.machine("extra-"))


def test_create_leaves_a_cluster_of_that_name_alone(cluster):
    before = cluster.describe()["generation"]

    done = cluster.workspace.hostler("create", cluster.name, "--quickstart-cluster", status=1)

    assert "already" in done.stderr
    assert cluster.describe()["generation"] == before


def test_update_adds_nodes_and_task_scripts_without_asking(cluster):
    said = update(
        cluster,
        "--update-slurm-node-sets=id=base,staticNodeCount=2",
        "--add-slurm-task-prolog-scripts=printf 'export FIRST=%s' $USER,echo export SECOND=$SLURM_PROCID",
        "--add-slurm-task-epilog-scripts=touch ~/ended-$SLURM_JOB_ID-$SLURM_PROCID",
        "--update-slurm-config=maxArraySize=77",
        "--description=",
    )

    assert "task prolog" in said
    assert cluster.slurm.node_states()["base-1"] == "idle"
    assert cluster.slurm.setting("MaxArraySize") == "77"
    login = cluster.workspace.account.login
    job = cluster.slurm.submit("srun sh -c 'echo $FIRST $SECOND'", "-N2")
    assert sorted(job.finish()) == [f"{login} 0", f"{login} 1"]
    assert cluster.succeeds(f"ls ended-{job.id}-0 ended-{job.id}-1")


def test_update_asks_before_it_ends_a_job(cluster):
    job = cluster.slurm.submit("true", "-p", "cheap", "--hold")
    flags = ["--remove-slurm-partitions=cheap", "--remove-slurm-node-sets=extra", "--remove-spot-instances=spot"]

    assert "not approved" in update(cluster, *flags, status=1)
    assert job.state() == "PENDING"

    update(cluster, *flags, "--quiet")
    wait_until_equal("the partitions", lambda: cluster.output("sinfo -h -o %R"), "main")


def test_update_asks_before_it_deletes_data(cluster):
    update(cluster, "--add-new-storage-buckets=id=results,name=results")
    cluster.ssh("srun touch /data0/result && test -e /data0/result")

    assert "not approved" in update(cluster, "--remove-storage-buckets=results", status=1)
    assert cluster.succeeds("test -e /data0/result")

    update(cluster, "--remove-storage-buckets=results", "--quiet")
    assert not cluster.succeeds("test -e /data0/result")


def test_an_nfs_export_outlives_its_cluster(workspace):
    workspace.hostler("create", "first", LOGIN, f"--nfs={NFS}")
    first = workspace.cluster("first")
    first.ssh("echo kept >note")
    assert first.describe()["location"] == "europe-west4"
    first.delete()

    workspace.hostler("create", "second", LOGIN, f"--nfs={NFS}/")

    assert workspace.cluster("second").output("cat note") == "kept"


def test_update_keeps_what_a_file_gave(workspace):
    node_set = {"id": "cpu", "machineType": "n1-standard-2", "gpus": "t4:1", "staticNodeCount": 1}
    cluster = workspace.deploy({"name": "filed", "users": [{"name": "ada"}], "nodeSets": [node_set]})
    body = {"labels": {"team": "a"}, "description": "outside the mask"}

    update(cluster, "--update-slurm-node-sets=id=cpu,staticNodeCount=2")
    update(cluster, f"--config={json.dumps(body)}", "--update-mask=labels")

    assert cluster.output("sinfo -h -o '%D %G'", user="ada") == "2 gpu:t4:1"
    spec = cluster.describe()["spec"]
    assert spec["labels"] == {"team": "a"}
    assert "description" not in spec


def test_a_dry_run_or_a_bad_flag_makes_nothing(workspace):
    plan = workspace.query("create", "lab", "--quickstart-cluster", "--dry-run")
    done = workspace.hostler("create", "lab", LOGIN, "--create-buckets=id=a,name=b", status=2)

    assert plan["action"] == "CREATE"
    assert 'cannot have the bucket "a" at /home' in done.stderr
    assert workspace.cluster_names() == []
