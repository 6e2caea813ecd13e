"""The manual's commands for hosts and for Google Cloud run as they are shown, on stand-ins for both."""

import subprocess

import pytest
import yaml
from cloud import ZONE, open_cloud
from cloud.audits import GCE
from harness.hosts import gpu_listing, start_machines, with_gpus
from harness.machines import Site
from harness.manual import VARYING, Reader, commands_of, examples_of
from harness.paths import CHECKOUT
from harness.specs import cluster_spec
from harness.waiting import PATIENCE, wait_for
from harness.workspace import Workspace

pytestmark = pytest.mark.long

A100 = "NVIDIA A100-SXM4-40GB"


def test_hosts_hardware_and_real_machines():
    with Site() as site, Workspace(site.account, network=site) as workspace:
        machines = start_machines(site, head={}, node1={}, node2={}, node3=with_gpus(A100, [4, 5, 6, 7]))
        workspace.write("lab.yaml", examples_of("docs/hosts.md", "yaml")[0].text)
        with Reader(workspace, "docs/hosts.md") as reader:
            assert "node3" in reader.follow()

        machines["node3"].write("/etc/nvidia-smi.txt", gpu_listing(A100, [4, 5, 6]))
        machines["node3"].reboot()
        machines["node3"].run("/opt/hostler/hostler internal start")
        with Reader(workspace, "docs/hardware.md") as reader:
            reader.follow()

        for command, _ in commands_of("docs/real-machines.md"):
            machines["node1"].run(command)
        assert not machines["node1"].succeeds("test -e /opt/hostler")


def test_gce():
    with open_cloud() as cloud, cloud.workspace() as workspace, cloud.workspace() as other:
        empty = cloud.snapshot()
        with Reader(workspace, "docs/gce.md", {"my-project": cloud.project}) as reader:
            reader.leave("gcloud auth", because="it signs in to Google")
            assert "cloudy-cpu-1" in reader.follow("srun")
            reader.follow("delete cloudy")
            other.deploy(cluster_spec(zone=ZONE), *GCE)
            assert "unmanaged" in reader.follow("hostler list")
            reader.follow()
        assert cloud.snapshot() == empty


def test_capacity():
    page = "docs/capacity.md"
    spec = cluster_spec(zone=ZONE, users=[{"name": "ada"}]) | yaml.safe_load(examples_of(page, "yaml")[0].text)
    (script,) = examples_of(page, "bash")
    with open_cloud() as cloud, cloud.workspace() as workspace:
        cloud.add_reservation("team-a100", "a2-highgpu-1g", 2)
        cluster = workspace.deploy(spec, *GCE)
        cluster.slurm.start_waiting_job("-w", "lab-gpu-[0-1]")
        programs = {"job": script.text, "train": "#!/bin/sh\ntouch training; sleep 600",
                    "save-checkpoint": "#!/bin/sh\ntouch saved"}
        for name, text in programs.items():
            cluster.ssh(f"install /dev/stdin {name}", user="ada", input=text)
        job = cluster.output("sbatch --parsable -w lab-gpu-2 job", user="ada")
        wait_for("the job to train", lambda: "training" in cluster.output("ls", user="ada"))

        with Reader(workspace, page, {"lab 7": f"lab {job}", "Job 7": f"Job {job}"}, VARYING + r"|\(.*\)") as reader:
            reader.follow()

        cloud.preempt("lab-gpu-2", notice=30)
        wait_for("the checkpoint", lambda: "saved" in cluster.output("ls", user="ada"))


def test_stand_in_cloud():
    (shell, _), (command, _) = commands_of("docs/stand-in-cloud.md")

    done = subprocess.run([CHECKOUT / shell.split()[0], f"{command} --auto-approve"], capture_output=True, text=True,
                          timeout=PATIENCE, check=False)

    assert done.returncode == 0 and "instances/cluster000-controller" in done.stderr, done.stdout + done.stderr
