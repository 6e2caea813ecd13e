"""Faults that all of a node set shares."""

import pytest
from harness.faults import ANY_LATER_RUN, Faults
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for
from harness.workspace import Workspace

pytestmark = pytest.mark.long

NODES = 10
SCRIPT = {"name": "shared", "script": "! ls /home/*/broken", "when": "PERIODIC"}
CHECKS = {"interval": "3s", "scripts": [SCRIPT], "disabledNodeActions": ["REBOOT"]}


@pytest.fixture(scope="module")
def lab(caller):
    with Workspace(caller) as workspace:
        yield Faults(workspace.deploy(cluster_spec(node_set(static=NODES), healthChecks=CHECKS)))


def test_all_nodes_come_back_from_a_preemption(lab):
    job = lab.start_job(NODES)
    before = lab.cluster.first_processes()

    lab.cause("preempt", f"cpu-[0-{NODES - 1}]")

    lab.await_run(job, ANY_LATER_RUN, NODES)
    after = lab.cluster.first_processes()
    assert sum(before[name] != after[name] for name in before) == NODES
    job.release()
    job.finish()
    assert "hosts" not in lab.history()


def test_a_check_that_fails_everywhere_causes_no_storm(lab):
    def activities():
        return [node.get("stateMessage", "") for name, node in lab.cluster.nodes().items() if name.startswith("cpu")]

    def all_pause(seen):
        assert sum("restarting" in text or "replacing" in text for text in seen) <= NODES // 5
        return all("replacements have failed too" in text for text in seen)

    lab.cluster.ssh("touch broken")

    wait_for("every node to wait out the pause", activities, all_pause)
    assert 2 <= lab.messages().count("removed: a repair replaces it") <= 3
    assert not any(host.get("keptOut") for host in lab.history().get("hosts", []))

    lab.cluster.ssh("rm broken")
    lab.await_full_size()
    assert len(lab.cluster.output(f"srun -N{NODES} hostname").split()) == NODES


def test_a_pool_whose_new_machines_fail_pauses_until_a_deploy(workspace):
    spec = cluster_spec(node_set(static=0, dynamic=NODES), healthChecks=CHECKS)
    lab = Faults(workspace.deploy(spec))
    lab.cluster.ssh("touch broken")

    job = lab.cluster.slurm.submit("srun hostname", "-N2")

    def all_pause(reasons):
        return all("new machines of its node set fail their checks" in reason for reason in reasons.values())

    wait_for("the pool to pause", lab.cluster.slurm.node_reasons, all_pause)
    assert lab.messages().count("making its machine for a job") <= 4
    assert "check shared failed" in lab.cluster.why(job.id)

    lab.cluster.ssh("rm broken")
    workspace.deploy(spec)
    assert len(job.finish()) == 2
