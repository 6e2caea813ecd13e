"""Editing the file and deploying it again, while jobs run."""

from pathlib import Path

import pytest
from harness.processes import daemons_among
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal

pytestmark = pytest.mark.long

DAEMONS = {"slurmctld", "slurmdbd", "mariadbd", "slurmd", "munged"}


def partitions(**members):
    listed = [{"id": name, "nodeSetIds": node_sets} for name, node_sets in members.items()]
    return {"partitions": listed, "defaultPartition": listed[0]["id"]}


def plan_for(workspace, spec, *flags):
    return workspace.query("deploy", workspace.cluster_file(spec), "--dry-run", *flags)


def changes(plan):
    return [(change["action"], change["kind"], change["name"]) for change in plan.get("changes", [])]


def daemons(cluster):
    return daemons_among(cluster.processes(), *DAEMONS)


def await_generation(cluster, number):
    def taken_up():
        return any(f"took up generation {number}" in event["message"] for event in cluster.events())

    wait_for(f"the steward to take up generation {number}", taken_up)


def test_running_job_survives_a_series_of_updates(each_workspace):
    workspace = each_workspace
    cluster = workspace.deploy(cluster_spec(node_set(static=2), **partitions(main=["cpu"])))
    job = cluster.slurm.start_waiting_job("-N2", "--no-requeue")
    lasting = cluster.first_processes()

    def deploy(extra, **keys):
        spec = cluster_spec(node_set(static=2), extra, **partitions(main=["cpu"], more=["extra"]), **keys)
        workspace.deploy(spec)
        assert job.state() == "RUNNING"

    deploy(node_set("extra", static=1))
    assert cluster.output("srun -p more hostname") == "lab-extra-0"
    deploy(node_set("extra", static=3, dynamic=1))
    assert sorted(cluster.output("srun -p more -N4 hostname").split()) == cluster.machines("extra", 4)
    deploy(node_set("extra", static=1), prologBashScripts=["echo first >/tmp/prolog"])
    assert cluster.output("srun -p more cat /tmp/prolog") == "first"
    assert set(cluster.first_processes()) == {*lasting, "extra-0"}
    assert set(cluster.slurm.node_states()) == {"cpu-0", "cpu-1", "extra-0"}
    before = daemons(cluster)
    deploy(node_set("extra", static=1), prologBashScripts=["echo second >/tmp/prolog"])
    assert cluster.output("srun -p more cat /tmp/prolog") == "second"
    assert daemons(cluster) == before
    deploy(node_set("extra", static=1), users=[{"name": "ada"}], loginNodes={"count": 2})
    assert cluster.output("srun -p more id -un ada", "login-002") == "ada"

    job.release()
    assert sorted(job.finish()) == cluster.machines("cpu", 2)
    assert lasting.items() <= cluster.first_processes().items()
    assert cluster.output("sacct -nXP -o JobID").splitlines()[0] == job.id


def test_unchanged_file_restarts_and_rewrites_nothing(workspace):
    spec = cluster_spec(node_set(static=1, dynamic=1), prologBashScripts=["true"], config={"MinJobAge": 600})
    cluster = workspace.deploy(spec)
    stamps = "sudo find /etc -type f -printf '%p %i %T@\\n' | sort"

    def observed():
        files = [cluster.output(stamps, node) for node in ("controller", "login-001", "cpu-0")]
        return daemons(cluster), files, cluster.events(), cluster.describe()["generation"]

    before = observed()

    assert "(no changes)" in workspace.deploy(spec).deploy_output
    assert observed() == before


def test_node_that_goes_is_drained_first_and_blocks_no_later_update(workspace):
    cluster = workspace.deploy(cluster_spec(node_set(static=2), **partitions(main=["cpu"], old=["cpu"])))
    job = cluster.slurm.start_waiting_job("-p", "old", "-w", "lab-cpu-1", "--no-requeue")
    waiting = cluster.slurm.submit("true", "-w", "lab-cpu-1")
    smaller = cluster_spec(node_set(static=1))

    plan = plan_for(workspace, smaller)
    assert changes(plan) == [("REMOVE", "nodes", "lab-cpu-1"), ("REMOVE", "partition", "old")]
    assert {effect["id"]: effect["kind"] for effect in plan["jobs"]} == {job.id: "AWAITED", waiting.id: "DROPPED"}
    assert plan["restarts"] == ["slurmctld", "slurmd"]
    assert cluster.describe()["generation"] == "1"

    workspace.deploy(smaller, "--async")
    await_generation(cluster, 2)
    assert "--no-drain" in cluster.why("cpu-1")
    larger = cluster_spec(node_set(static=1), node_set("extra"))
    workspace.deploy(larger, "--async")
    wait_until_equal("the new node", lambda: cluster.node_states().get("extra-0"), "ACTIVE")
    assert cluster.node_states()["cpu-1"] == "DELETING"
    assert job.state() == "RUNNING"

    job.release()
    workspace.deploy(larger)
    job.await_recorded("COMPLETED")
    assert set(cluster.slurm.node_states()) == {"cpu-0", "extra-0"}
    assert "cpu-1" not in cluster.first_processes()
    assert cluster.output("sinfo -ah -o %R") == "main"


def test_no_drain_requeues_the_job(workspace):
    cluster = workspace.deploy(cluster_spec(node_set(static=0), node_set("old")))
    job = cluster.slurm.start_waiting_job()

    output = workspace.deploy(cluster_spec(node_set(static=1)), "--no-drain").deploy_output

    assert "requeued or ended" in output
    assert "old-0" not in cluster.first_processes()
    job.await_state("PENDING")


def test_new_shape_reaches_a_busy_node_after_its_job(workspace):
    cluster = workspace.deploy(cluster_spec(node_set(static=2, machineType="a2-highgpu-1g")))
    job = cluster.slurm.start_waiting_job("--gres=gpu:1", "-w", "lab-cpu-0", "--no-requeue")
    bigger = cluster_spec(node_set(static=2, machineType="a2-highgpu-2g"))

    workspace.deploy(bigger, "--async")

    await_generation(cluster, 2)
    wait_for("Slurm", lambda: cluster.describe()["state"] == "READY")
    assert cluster.output("srun --gres=gpu:2 sh -c 'echo $(hostname) $CUDA_VISIBLE_DEVICES'") == "lab-cpu-1 0,1"
    job.release()
    job.await_recorded("COMPLETED")
    workspace.deploy(bigger)
    assert cluster.output("srun -N2 --gres=gpu:2 printenv CUDA_VISIBLE_DEVICES").split() == ["0,1", "0,1"]


def test_broken_script_costs_one_node_and_the_next_deploy_converges(workspace):
    def spec(script):
        return cluster_spec(node_set(static=3, startupScript=script))

    cluster = workspace.deploy(spec("echo one >/etc/release"))

    output = workspace.deploy(spec("echo no such package; exit 7"), status=1).deploy_output

    assert "lab-cpu-0 failed" in output and "no such package" in output
    assert "no such package" in cluster.slurm.node_reasons()["cpu-0"]
    assert cluster.output("hostname", "cpu-0") == "lab-cpu-0"
    assert cluster.output("srun -N2 cat /etc/release").split() == ["one", "one"]
    workspace.deploy(spec("echo two >/etc/release"))
    assert cluster.output("srun -N3 cat /etc/release").split() == ["two"] * 3


def test_dropping_storage_needs_leave(workspace):
    cluster = workspace.deploy(cluster_spec())
    bucket = {"data": {"config": {"newBucket": {"bucket": "lab-data"}}}}
    mounted = node_set(storageConfigs=[{"id": "data", "localMount": "/data"}])
    workspace.deploy(cluster_spec(mounted, storageResources=bucket))
    cluster.ssh("srun sh -c 'echo kept >/data/file'; echo home >file")
    (location,) = [Path(entry["location"]) for entry in cluster.describe()["storage"] if entry["id"] == "data"]

    assert "--delete-data" in workspace.deploy(cluster_spec(), status=2).deploy_output
    assert cluster.output("cat /data/file") == "kept"

    assert "DELETES ALL ITS FILES" in workspace.deploy(cluster_spec(), "--delete-data").deploy_output
    assert not location.exists()
    assert cluster.output("cat file; srun test ! -e /data") == "home"


def test_what_is_fixed_is_refused(workspace):
    cluster = workspace.deploy(cluster_spec())

    assert "fixed" in workspace.deploy(cluster_spec(local={"internet": True}), status=2).deploy_output
    assert "gce" in workspace.deploy(cluster_spec(), "--provider", "gce", status=2).deploy_output
    assert cluster.describe()["generation"] == "1"


def test_administrators_node_states_stick(workspace):
    cluster = workspace.deploy(cluster_spec(node_set(static=2)))
    cluster.ssh("scontrol update nodename=lab-cpu-[0-1] state=drain reason='bad fan'")
    cluster.ssh("scontrol update nodename=lab-cpu-1 state=idle")

    # This restarts Slurm and rebuilds both nodes.
    workspace.deploy(cluster_spec(node_set(static=2, startupScript="true"), config={"MinJobAge": 600}))

    assert cluster.slurm.node_states() == {"cpu-0": "drain", "cpu-1": "idle"}
    assert cluster.slurm.node_reasons()["cpu-0"] == "bad fan"


def test_cluster_without_nodes_runs_and_can_be_given_some(workspace):
    empty = {"name": "lab", "nodeSets": []}
    cluster = workspace.deploy(empty)
    assert cluster.output("sinfo -hN") == ""

    workspace.deploy(cluster_spec())
    assert cluster.output("srun hostname") == "lab-cpu-0"

    workspace.deploy(empty)
    assert set(cluster.nodes()) == {"controller", "login-001"}


def test_gpu_job_waits_for_a_node_that_an_update_makes_static(workspace):
    def spec(static):
        # The script keeps the node booting until Slurm's scheduler has had a turn.
        return cluster_spec(node_set(static=static, dynamic=3 - static, machineType="a2-highgpu-1g",
                                     startupScript="[ $(hostname) = lab-cpu-0 ] || sleep 6"))

    cluster = workspace.deploy(spec(1))
    job = cluster.slurm.submit("srun hostname", "-w", "lab-cpu-1", "--gpus-per-node=1", "--hold")
    workspace.hostler("deploy", workspace.cluster_file(spec(2)), "--auto-approve", "--async")
    wait_for("Slurm to power the node up", lambda: cluster.output("sinfo -hn lab-cpu-1 -o %t", status=None),
             lambda state: state.endswith("#"))
    cluster.ssh(f"scontrol release {job.id}")

    assert job.finish() == ["lab-cpu-1"]
    assert [event["message"] for event in cluster.events() if event["subject"] == "lab-cpu-1"] == [
        "making its machine", "in service"]
