"""Fallback and stock-outs, rehearsed with a local reservation that holds one machine."""

import pytest
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for

pytestmark = pytest.mark.long

RESERVED = "reservation small in us-central1-a"


def spec_with(*node_sets):
    partitions = [{"id": each["id"], "nodeSetIds": [each["id"]]} for each in node_sets]
    return cluster_spec(
        *node_sets,
        partitions=partitions,
        defaultPartition=node_sets[0]["id"],
        local={"reservations": {"small": {"count": 1}}},
    )


def test_jobs_fall_back_or_wait_and_return_to_the_first_choice(workspace):
    reserved = {"reservation": "small"}
    fallback = [reserved, {"provisioningModel": "SPOT", "maxNodes": 1}]
    cluster = workspace.deploy(
        spec_with(
            node_set("any", static=0, dynamic=3, suspendTime="1s", capacity=fallback),
            node_set("only", static=0, dynamic=2, suspendTime="1s", capacity=[reserved]),
        )
    )
    assert f"{RESERVED} (holds 1), then Spot in us-central1-a (at most 1 node)" in cluster.deploy_output

    pair = cluster.slurm.start_waiting_job("-N2")
    assert sorted(node.get("capacity", "") for node in cluster.nodes().values())[-2:] == [
        "Spot in us-central1-a",
        RESERVED,
    ]
    answer = cluster.why(pair.id)
    assert f"fell back to Spot in us-central1-a, because {RESERVED} has no room (1 of 1 machine in use)" in answer

    waiting = cluster.slurm.submit("hostname", "--partition=only", "--exclusive")
    cluster.await_why(waiting.id, "no machine is to be had yet for node set only")
    wait_for("the job to be requeued", lambda: waiting.queued("RestartCnt") != "0")
    # Slurm alone would rest it for two minutes.
    wait_for("its rest to end", lambda: waiting.queued("Reason").startswith(("Nodes required", "ReqNode")), timeout=90)
    assert "only-0" not in cluster.first_processes()

    pair.release()
    assert waiting.finish()[0].startswith("lab-only-")
    wait_for("the pool", cluster.slurm.node_states, lambda states: set(states.values()) == {"idle~"})

    cluster.slurm.start_waiting_job()
    assert [node["capacity"] for node in cluster.nodes().values() if "capacity" in node] == [RESERVED]


def test_deploy_shows_a_static_node_that_waits_while_the_cluster_is_usable(workspace):
    spec = spec_with(node_set(static=2, capacity=[{"reservation": "small"}]))
    cluster = workspace.deploy(spec, "--async")

    def waiting():
        listed = workspace.hostler("nodes", cluster.name, status=None).stdout
        return [line for line in listed.splitlines() if f"no capacity: {RESERVED} has no room" in line]

    assert len(wait_for("a node to wait", waiting)) == 1
    assert cluster.output("srun hostname").startswith("lab-cpu-")
    impatient = workspace.deploy(spec, "--timeout=2", status=1)
    assert "Some nodes wait for capacity" in impatient.deploy_output

    spec["local"]["reservations"]["small"]["count"] = 2
    assert "rebuilt" not in workspace.deploy(spec).deploy_output
    assert sorted(cluster.output("srun -N2 hostname").split()) == cluster.machines("cpu", 2)
