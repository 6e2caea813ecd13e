"""After every process of a cluster is killed, the next command brings it back. One that was stopped stays so."""

from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for


def test_cluster_comes_back_with_its_queue_history_and_homes(each_workspace):
    cluster = each_workspace.deploy(cluster_spec())
    cluster.ssh("echo kept >notes; srun true")
    (finished,) = wait_for("the first job in sacct", lambda: cluster.output("sacct -nXP -o JobID").split())
    held = cluster.slurm.submit_held("echo held ran")
    cluster.slurm.start_waiting_job("--exclusive", "--no-requeue")
    queued = cluster.slurm.submit("echo queued ran")
    cluster.slurm.await_saved()
    assert queued.state() == "PENDING"

    cluster.reboot()

    assert cluster.output("cat notes") == "kept"
    assert held.state() == "PENDING"
    assert finished in cluster.output("sacct -nXP -o JobID").split()
    assert queued.finish() == ["queued ran"]
    cluster.ssh(f"scontrol release {held.id}")
    assert held.finish() == ["held ran"]


def test_running_director_brings_back_a_cluster_whose_holder_died(workspace):
    cluster = workspace.deploy(cluster_spec())

    cluster.holder().kill()

    assert cluster.output("srun hostname") == "lab-cpu-0"


def test_cluster_can_be_deleted_straight_after_a_reboot(workspace):
    cluster = workspace.deploy(cluster_spec())

    cluster.reboot()
    cluster.delete()

    assert workspace.cluster_folders() == []


def test_deploy_finishes_after_the_director_was_killed_half_way(workspace):
    started = workspace.deploy(cluster_spec(), "--async")
    wait_for("the holder", started.holder)
    workspace.director().kill()

    cluster = workspace.deploy(cluster_spec())

    assert cluster.uid == started.uid
    assert cluster.output("srun hostname") == "lab-cpu-0"


def test_a_stopped_cluster_stays_stopped_until_it_is_started(workspace):
    spec = cluster_spec(node_set(static=1, dynamic=1))
    cluster = workspace.deploy(spec)
    once = cluster.slurm.start_waiting_job("-N2", "--exclusive", "--no-requeue")
    waiting = cluster.slurm.submit("srun hostname", "-N2")
    assert "--auto-approve" in workspace.hostler("stop", "lab", status=None).stderr
    assert once.state() == "RUNNING"

    workspace.hostler("stop", "lab", "--auto-approve")
    workspace.director().kill()

    for words in (["ssh", "lab"], ["nodes", "lab"], ["deploy", workspace.cluster_file(spec), "--auto-approve"]):
        assert "`hostler start lab`" in workspace.hostler(*words, status=1).stderr
    workspace.hostler("stop", "lab")
    assert [event["message"] for event in cluster.events()][-2:] == ["stop began", "stop done"]
    assert cluster.holder() is None

    workspace.hostler("start", "lab")

    assert sorted(waiting.finish()) == cluster.machines("cpu", 2)
    assert once.state() == "CANCELLED"
    workspace.hostler("stop", "lab", "--auto-approve")
    cluster.delete()


def test_a_job_that_a_stop_requeues_is_spared_its_rest_before_slurmctld_ends(workspace):
    cluster = workspace.deploy(cluster_spec())
    job = cluster.slurm.start_waiting_job()

    workspace.hostler("stop", "lab", "--auto-approve")
    workspace.hostler("start", "lab")

    log = cluster.log("controller", "slurmctld", "--lines", "1000")
    assert f"update_job: complete JobId={job.id} " in log.partition("Terminate signal")[0]
    job.release()
    job.finish()
