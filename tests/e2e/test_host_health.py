"""Hosts with unlike GPUs stay in service through new scripts, failures and silence. In this order."""

import re
from types import SimpleNamespace

import pytest
from harness.hosts import NVIDIA_SMI, hosts_file, start_machines
from harness.machines import Site
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

MIXED = "4 Tesla V100-SXM2-32GB\n0 NVIDIA A100-SXM4-40GB\nmig 3g.20gb 2 0\nmig 1g.5gb 9 0\n2 NVIDIA GeForce RTX 4090\n"
DEVICES = {f"/dev/nvidia-caps/nvidia-cap{minor}": "/dev/null" for minor in (21, 22, 84, 85)}


@pytest.fixture(scope="module")
def lab():
    with Site() as site, Workspace(site.account, network=site) as workspace:
        driver = {"/usr/bin/nvidia-smi": NVIDIA_SMI, "/etc/nvidia-smi.txt": MIXED}
        machines = start_machines(
            site, head={}, gpu={"files": driver | {"/etc/hostname": "Big-GPU\n"}, "gpus": [0, 2, 4], "binds": DEVICES}
        )
        machines["gpu"].run("hostname Big-GPU")
        spec = hosts_file("lab", "admin@head", ["admin@head", "admin@gpu"])
        yield SimpleNamespace(**machines, spec=spec, workspace=workspace, cluster=workspace.deploy(spec))


def with_script(lab, script):
    lab.spec["nodeSets"][0]["startupScript"] = script
    return lab.spec


def runs_on(machine):
    return machine.output("cat /var/runs 2>/dev/null || true").split()


def test_slurm_takes_mixed_gpus_and_mig_instances(lab):
    assert "1 a100_1g.5gb GPU, 1 a100_3g.20gb GPU, 1 rtx_4090 GPU, 1 v100 GPU" in lab.cluster.deploy_output
    for wanted, count in [("gpu:a100_1g.5gb:1", 1), ("gpu:rtx_4090:1", 1), ("gpu:4", 4)]:
        host, devices = lab.cluster.output(f"srun --gres={wanted} sh -c 'hostname; echo $CUDA_VISIBLE_DEVICES'").split()
        assert (host, len(devices.split(","))) == ("Big-GPU", count)


def test_hosts_are_shown_and_reached_by_their_own_names(lab):
    assert re.search(r"head +controller\+login\+compute +\d+ CPUs?, ", lab.workspace.hostler("nodes", "lab").stdout)
    assert re.search(r"Big-GPU +admin@gpu +\S+ +node set all ", lab.workspace.hostler("describe", "lab").stdout)
    assert lab.cluster.output("hostname", node="Big-GPU") == "Big-GPU"

    entries = lab.workspace.write("ssh_config", lab.workspace.hostler("ssh-config").stdout)
    assert "Host lab lab-head lab-Big-GPU\n" in entries.read_text()
    for alias, name in [("lab", "head"), ("lab-Big-GPU", "Big-GPU")]:
        assert lab.workspace.run("ssh", "-F", entries, alias, "hostname").stdout == f"{name}\n"


def test_a_new_script_runs_in_place_once_the_jobs_have_ended(lab):
    job = lab.cluster.slurm.start_waiting_job("-w", "Big-GPU")
    lab.workspace.deploy(with_script(lab, "echo one >>/var/runs"), "--async")
    wait_until_equal("the idle host to run it", lambda: runs_on(lab.head), ["one"])
    lab.cluster.await_why("Big-GPU", "waits for the jobs")
    assert runs_on(lab.gpu) == []

    job.release()
    assert job.finish() == ["Big-GPU"]
    lab.workspace.deploy(lab.spec)
    assert (runs_on(lab.head), runs_on(lab.gpu)) == (["one"], ["one"])


def test_a_script_that_fails_is_tried_again_by_a_deploy(lab):
    script = "test $(hostname) = head -o -e /var/mended || { echo no licence; exit 3; }"
    assert "no licence" in lab.workspace.deploy(with_script(lab, script), status=1).deploy_output
    wait_for("Slurm to know", lambda: lab.cluster.slurm.node_reasons()["Big-GPU"], lambda text: "no licence" in text)
    assert "is tried again" in lab.cluster.why("Big-GPU")

    lab.gpu.run("touch /var/mended")
    lab.workspace.deploy(lab.spec)
    assert lab.cluster.output("srun -w Big-GPU hostname") == "Big-GPU"


def test_a_silent_host_keeps_its_job_and_returns_by_itself(lab):
    job = lab.cluster.slurm.start_waiting_job("-w", "Big-GPU")
    lab.gpu.unplug()
    lab.cluster.await_why("Big-GPU", "is unreachable")
    assert re.search(r"Big-GPU .* unreachable ", lab.workspace.hostler("nodes", "lab").stdout)
    assert "unreachable: no word from its agent" in lab.workspace.hostler("doctor", "lab", status=1).stdout
    assert lab.cluster.output("srun hostname") == "head"
    assert job.state() == "RUNNING"

    lab.gpu.plug()
    job.release()
    assert job.finish() == ["Big-GPU"]
    assert lab.cluster.output("srun -w Big-GPU hostname") == "Big-GPU"


def test_logins_and_jobs_return_after_the_controllers_reboot(lab):
    # Or Slurm may take the last srun for running ever after.
    lab.cluster.slurm.await_saved()
    lab.head.reboot()
    lab.head.run("/opt/hostler/hostler internal start")
    assert lab.cluster.output("hostname") == "head"
    wait_for("Slurm to answer", lambda: lab.cluster.describe()["state"] == "READY")
    assert sorted(lab.cluster.output("srun -N2 hostname").split()) == ["Big-GPU", "head"]


def test_a_driver_that_fails_drains_the_host_until_it_is_mended(lab):
    # Any update makes the agents measure at once.
    lab.gpu.write("/etc/nvidia-smi.txt", "fail Driver/library version mismatch\n")
    assert "keeps its shape" in lab.workspace.deploy(lab.spec | {"users": [{"name": "ada"}]}).deploy_output
    wait_for("the drain", lambda: lab.cluster.slurm.node_reasons()["Big-GPU"], lambda text: "version mismatch" in text)
    assert "its GPUs cannot be listed" in lab.cluster.why("Big-GPU")

    lab.gpu.write("/etc/nvidia-smi.txt", MIXED)
    lab.workspace.deploy(lab.spec)
    assert lab.cluster.output("srun --gres=gpu:v100:1 hostname") == "Big-GPU"


def test_a_full_disk_drains_a_host_which_is_rebooted_only_if_the_file_allows(lab):
    spec = lab.spec | {"healthChecks": {"interval": "1s"}}
    lab.workspace.deploy(spec)
    lab.gpu.write("/usr/local/sbin/reboot", "#!/bin/sh\ntouch /var/asked-to-reboot\n")
    lab.gpu.run("chmod +x /usr/local/sbin/reboot && mount -t tmpfs -o size=1m full /tmp && fallocate -l 1M /tmp/all")

    text = lab.cluster.await_why("Big-GPU", "nothing more can be done")
    assert "check disk failed: the disk of /tmp is full" in text
    assert not lab.gpu.succeeds("test -e /var/asked-to-reboot")

    spec["healthChecks"]["rebootHosts"] = True
    assert "Warning: Big-GPU: check disk failed" in lab.workspace.deploy(spec).deploy_output
    wait_for("the agent to ask for a reboot", lambda: lab.gpu.succeeds("test -e /var/asked-to-reboot"))
    lab.gpu.reboot()
    lab.gpu.run("rm /var/asked-to-reboot && /opt/hostler/hostler internal start")
    lab.cluster.slurm.await_node_state("Big-GPU", "idle")
    assert not lab.gpu.succeeds("test -e /var/asked-to-reboot")
