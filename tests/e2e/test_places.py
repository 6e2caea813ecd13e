"""A local cluster of two sub-blocks: where jobs land, and the drills that need no repair. In this order."""

import re

import pytest
from harness.faults import Faults
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def cluster(caller):
    """The first sub-block has odd-0 and cpu-0, the second cpu-1 and cpu-2, and the third the dynamic nodes."""
    node_sets = [node_set("odd"), node_set("cpu", static=3), node_set("pool", static=0, dynamic=2, suspendTime="2s")]
    partitions = [
        {"id": "cpu", "nodeSetIds": ["cpu"]},
        {"id": "pool", "nodeSetIds": ["pool"]},
        {"id": "all", "nodeSetIds": ["odd", "cpu", "pool"]},
    ]
    layout = {"topology": {"hostsPerSubBlock": 2, "subBlocksPerBlock": 2}}
    with Workspace(caller) as workspace:
        yield workspace.deploy(cluster_spec(*node_sets, partitions=partitions, defaultPartition="cpu", local=layout))


@pytest.fixture
def faults(cluster):
    return Faults(cluster)


def events_of(cluster, subject):
    return "\n".join(event["message"] for event in cluster.events() if event["subject"] == subject)


def reserved_nodes(cluster):
    return re.findall(r" Nodes=(\S+)", cluster.output("scontrol -o show reservations"))


def await_full_size(cluster):
    idle = dict.fromkeys(["odd-0", "cpu-0", "cpu-1", "cpu-2"], "idle") | {"pool-0": "idle~", "pool-1": "idle~"}
    wait_until_equal("the nodes", cluster.slurm.node_states, idle)
    cluster.await_healthy()


def test_a_two_node_job_lands_in_one_sub_block(cluster):
    # By their order alone, Slurm would take cpu-0 and cpu-1.
    addresses = cluster.output("srun -N2 printenv SLURM_TOPOLOGY_ADDR").split()
    assert sorted(addresses) == ["ROOT.b1.b1_s2.lab-cpu-1", "ROOT.b1.b1_s2.lab-cpu-2"]
    assert "restarts slurmctld" not in events_of(cluster, "steward")


def test_closeness_buys_no_machine_while_nodes_are_idle(cluster):
    hosts = cluster.output("srun -p all -N2 -x lab-odd-0,lab-cpu-2 hostname").split()
    assert sorted(hosts) == cluster.machines("cpu", 2)


def test_topology_draws_the_places_and_their_use(cluster):
    job = cluster.slurm.start_waiting_job("-w", "lab-cpu-1", "--exclusive")
    drawing = cluster.workspace.hostler("topology", "lab").stdout
    job.release()
    assert re.search(r"Sub-block s2: 2 nodes, 2/4 CPUs in use\n +├─ lab-cpu-1 +b1-s2-h1 +healthy +\[#{8}\]", drawing)
    assert "Without a machine: lab-pool-[0-1]" in drawing

    (block,) = cluster.workspace.query("topology", "lab")["blocks"]
    names = {sub_block["id"]: [node["name"] for node in sub_block["nodes"]] for sub_block in block["subBlocks"]}
    assert names == {"s1": ["lab-odd-0", "lab-cpu-0"], "s2": ["lab-cpu-1", "lab-cpu-2"]}
    job.finish()


@pytest.mark.parametrize(
    "words, cause",
    [
        (["crush", "cpu-0"], "Did you mean crash?"),
        (["crash", "cpu-[0,9]"], 'no node "cpu-9"'),
        (["crash", "cpu"], "That is a node set"),
        (["crash", "cpu-0,pool-0"], "lab-pool-0 has no running machine"),
        (["gpu-ecc", "cpu-0"], "has no GPU"),
        (["preempt", "login"], "is no compute node"),
        (["stockout", "cpu-0"], "no node set"),
        (["crash", "cpu-0", "--in", "5m"], "only `maintenance` takes a time"),
    ],
)
def test_a_drill_that_cannot_be_done_does_nothing(cluster, faults, words, cause):
    before = cluster.first_processes()["cpu-0"]
    refused = faults.hostler("fault", *words, status=None)
    assert refused.returncode != 0 and cause in refused.stderr
    assert before.runs()


def test_announced_maintenance_keeps_off_only_the_jobs_that_would_not_finish(cluster, faults):
    cluster.ssh("scontrol create res reservation=own start=now+9days duration=5 users=root nodes=lab-odd-0")
    faults.hostler("fault", "maintenance", "cpu-1", "--in", "1h")
    wait_for("the reservation", lambda: "lab-cpu-1" in reserved_nodes(cluster))
    faults.await_event("cpu-1", "host maintenance is announced")
    cluster.await_why("cpu-1", "Host maintenance stops it at")

    assert sorted(cluster.output("srun -N2 --time=120 hostname").split()) == ["lab-cpu-0", "lab-cpu-2"]
    assert sorted(cluster.output("srun -N3 --time=30 hostname").split()) == cluster.machines("cpu", 3)
    job = cluster.slurm.submit("srun hostname", "-N3", "--time=120")
    answer = cluster.await_why(job.id, "would not end before host maintenance")
    assert "Host maintenance stops lab-cpu-1 at" in answer and f"scontrol update job={job.id} timelimit=5" in answer

    assert "has no maintenance ahead" in faults.hostler("fault", "clear", "cpu-1").stdout
    assert sorted(job.finish()) == cluster.machines("cpu", 3)
    assert reserved_nodes(cluster) == ["lab-odd-0"]
    assert "no host maintenance ahead any more" in events_of(cluster, "lab-cpu-1")
    cluster.ssh("scontrol delete reservation=own")


def test_a_job_that_maintenance_stops_runs_again(cluster, faults):
    job = cluster.slurm.start_waiting_job("-N3")
    faults.hostler("fault", "maintenance", "cpu-2", "--in", "1h")
    cluster.await_why(job.id, "Host maintenance stops lab-cpu-2")

    faults.hostler("fault", "maintenance", "cpu-2", "--in", "4s")

    wait_for("the job to run again", lambda: job.queued("RestartCnt") != "0" and job.state() == "RUNNING")
    assert re.search("a fault of lab-cpu-2: .*maintenance", cluster.why(job.id))
    assert re.search("removed: .*maintenance", events_of(cluster, "lab-cpu-2"))
    job.release()
    job.finish()
    await_full_size(cluster)
    assert reserved_nodes(cluster) == []


def test_jobs_wait_out_a_stockout(cluster, faults):
    faults.cause("stockout", "pool")
    faults.cause("stockout", "cpu")
    running = cluster.slurm.start_waiting_job("-N3")
    queued = cluster.slurm.submit("srun hostname", "-p", "pool", "-N2")
    faults.cause("crash", "cpu-2")

    for job, node_set_id in [(running, "cpu"), (queued, "pool")]:
        answer = cluster.await_why(job.id, f"no machine is to be had yet for node set {node_set_id}")
        assert "a stockout drill is under way" in answer
        assert "a stockout drill is under way" in events_of(cluster, node_set_id)

    cleared = faults.hostler("fault", "clear", "lab").stdout
    assert cleared == "cpu: can have new machines again\npool: can have new machines again\n"
    running.release()
    running.finish()
    assert sorted(queued.finish()) == cluster.machines("pool", 2)
    await_full_size(cluster)
    assert faults.hostler("fault", "clear", "lab").stdout == "There was nothing to clear.\n"


def test_slurm_learns_that_a_node_has_left_its_sub_block(cluster, faults):
    job = cluster.slurm.start_waiting_job("-w", "lab-cpu-0")
    for spare in ["b1-s2-h3", "b1-s2-h4", "b1-s1-h3"]:
        faults.hostler("nodes report-faulty", "cpu-2")
        wait_until_equal("its host", lambda: cluster.nodes()["cpu-2"].get("place", {}).get("host"), spare)
        cluster.slurm.await_node_state("cpu-2", "idle")

    wait_for("the new tree", lambda: "lab-cpu-[0,2]" in cluster.output("scontrol show topology b1_s1", status=None))
    job.release()
    job.finish()
    assert job.queued("RestartCnt") == "0"
    await_full_size(cluster)
    assert sorted(cluster.output("srun -N2 hostname").split()) == ["lab-cpu-0", "lab-cpu-2"]
