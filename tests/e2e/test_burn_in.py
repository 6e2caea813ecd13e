"""`hostler check` with real MPI, on nodes whose faults are real. NCCL's test is a stand-in, as the GPUs are."""

import re
import signal
import subprocess
from contextlib import contextmanager

import pytest
from harness.manual import Reader
from harness.sites import execute
from harness.specs import cluster_spec, node_set
from harness.waiting import PATIENCE, wait_for, wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long

# It prints what all_reduce_perf does, from the first rank. Any group with the second node has wrong sums.
ALL_REDUCE_PERF = """#!/bin/sh
[ "$SLURM_PROCID" = 0 ] || exit 0
echo "$SLURM_NTASKS $CUDA_VISIBLE_DEVICES" >>"$HOME/ranks"
echo "  1073741824     268435456     float     sum      -1    10026  107.09  187.42      0"
if scontrol show hostnames "$SLURM_STEP_NODELIST" | grep -qx lab-gpu-1
then echo "# Out of bounds values : 12 FAILED"
else echo "# Out of bounds values : 0 OK"
fi
echo "# Avg bus bandwidth    : 187.42 "
"""


@pytest.fixture(scope="module")
def cluster(caller):
    node_sets = [node_set(static=16), node_set("gpu", 3, machineType="a2-highgpu-2g"), node_set("spare", 0, 2)]
    partitions = [{"id": one["id"], "nodeSetIds": [one["id"]]} for one in node_sets]
    with Workspace(caller) as workspace:
        yield workspace.deploy(cluster_spec(*node_sets, partitions=partitions, defaultPartition="cpu"))


def check(cluster, *flags, status):
    return cluster.workspace.query("check", cluster.name, *flags, status=status)


def verdicts(report, but="GOOD"):
    return {node["name"]: node["verdict"] for node in report["nodes"] if node["verdict"] != but}


def assert_nothing_is_left(cluster):
    assert cluster.output("squeue -h; ls -d ~/.hostler-check-* 2>/dev/null; true") == ""


@contextmanager
def throttled(cluster, node):
    """The kernel limits what the node sends. The node's own root may not do that."""
    tc = ["nsenter", f"--target={cluster.first_processes()[node].pid}", "--user", "--net", "/usr/sbin/tc", "qdisc"]
    execute([*tc, "add", "dev", "eth0", "root", *"tbf rate 40mbit burst 16kb limit 4mb".split()])
    yield
    execute([*tc, "delete", "dev", "eth0", "root"])


def test_names_the_one_node_made_slow_among_16(cluster):
    with throttled(cluster, "cpu-11"):
        report = check(cluster, "-p", "cpu", status=1)

    assert verdicts(report) == {"lab-cpu-11": "SLOW"} and len(report["nodes"]) == 16
    (partition,) = report["partitions"]
    assert (partition["test"], partition["wholeNodes"]) == ("MPI", 15)
    assert partition["rounds"] <= 12
    assert cluster.slurm.node_states()["cpu-11"] == "idle"
    assert_nothing_is_left(cluster)


def test_the_manuals_example(cluster):
    instead = {"--drain": "--drain -p cpu 2>&1 | cat", " main": " cpu"}
    figures = r"[\d.]+ [MG]B/s|[\d.]+s\b|MPI \d+|\d+ rounds"
    with throttled(cluster, "cpu-11"), Reader(cluster.workspace, "docs/burn-in.md", instead, figures) as reader:
        reader.follow(status=1)

    cluster.workspace.hostler("nodes", "resume", "lab", "cpu-11")
    cluster.slurm.await_node_state("cpu-11", "idle")


def test_drains_a_failing_node_and_passes_it_once_it_is_mended(cluster):
    setting = "/etc/openmpi/openmpi-mca-params.conf"
    cluster.ssh(f"echo 'btl_tcp_if_include = ib0' | sudo tee {setting}", "cpu-2")

    done = cluster.workspace.hostler("check", "lab", "--nodes", "cpu-[0-3]", "--drain", status=1)

    assert re.search(r"^lab-cpu-2 +FAILING, drained ", done.stdout, re.MULTILINE), done.stdout
    assert set(re.findall(r"^lab-cpu\S+ +(\w+)", done.stdout, re.MULTILINE)) == {"good", "FAILING"}, done.stdout
    assert "MPI all-reduce" in done.stdout and "NCCL" not in done.stdout
    assert cluster.output("sinfo -hN -t drain -o %N") == "lab-cpu-2"
    cluster.await_why("cpu-2", "burn-in, failing")

    cluster.ssh(f"sudo truncate -s 0 {setting}", "cpu-2")
    cluster.workspace.hostler("nodes", "resume", "lab", "cpu-2")
    cluster.slurm.await_node_state("cpu-2", "idle")
    assert verdicts(check(cluster, "--nodes", "cpu-[2-3]", status=0)) == {}


def test_runs_nccls_test_where_it_is_installed_with_a_rank_for_each_gpu(cluster):
    refusal = cluster.workspace.hostler("check", "lab", "-p", "gpu", "--test", "nccl", status=1).stderr
    assert "all_reduce_perf is not on lab-gpu-[0-2]" in refusal
    cluster.ssh("install -D /dev/stdin nccl-tests/build/all_reduce_perf", input=ALL_REDUCE_PERF)

    report = check(cluster, "-p", "gpu", status=1)

    assert verdicts(report) == {"lab-gpu-1": "FAILING"}
    (partition,) = report["partitions"]
    assert (partition["test"], partition["wholeBusBandwidth"]) == ("NCCL", 187.42)
    assert cluster.output("sort -u ranks") == "4 0,1"


def test_leaves_busy_nodes_alone_and_starts_machines_only_when_told(cluster):
    job = cluster.slurm.start_waiting_job("-w", "lab-cpu-0")

    report = check(cluster, "--nodes", "cpu-0,spare-[0-1]", status=1)

    assert [node["message"] for node in report["nodes"]] == ["it runs a job"] + [
        "it has no machine; --start makes one"] * 2
    assert report["problems"] == ["no node was free to be tested"]
    assert job.state() == "RUNNING" and "spare-0" not in cluster.first_processes()
    job.release()
    assert verdicts(check(cluster, "-p", "spare", "--start", status=0)) == {}


def test_an_interrupted_check_gives_its_nodes_back(cluster):
    workspace = cluster.workspace
    before = wait_for("free nodes", lambda: cluster.output("sinfo -hN -p cpu -o '%N %t'"),
                      lambda states: set(states.split()[1::2]) <= {"idle", "drain"})
    words = workspace.command_line(workspace.account.program, "check", "lab", "-p", "cpu", "--drain")
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as running:
        wait_for("its tests to run", lambda: "env" in cluster.output("squeue -h --steps -o %j").split())
        running.send_signal(signal.SIGINT)
        assert "the check was interrupted" in running.communicate(timeout=PATIENCE)[1]

    assert running.returncode == 1
    # A cancelled step may take longer to end than the check waits for it.
    wait_until_equal("jobs that are ending", lambda: cluster.output("squeue -h -t CG"), "")
    assert_nothing_is_left(cluster)
    wait_until_equal("the nodes", lambda: cluster.output("sinfo -hN -p cpu -o '%N %t'"), before)


@pytest.mark.parametrize("flags, cause", [
    (["-p", "cpus"], "Did you mean cpu?"),
    (["--nodes", "cpu-16"], "there is no compute node"),
    (["-p", "gpu", "--nodes", "cpu-0"], "is not in partition gpu"),
    (["--threshold", "0.7"], "whole percentage"),
    (["--min-bandwidth", "100Gb/s"], "gigabytes a second"),
    (["--test", "mpi", "--nccl-path", "/opt/x"], "does not go with"),
])
def test_refuses(cluster, flags, cause):
    assert cause in cluster.workspace.hostler("check", "lab", *flags, status=2).stderr
