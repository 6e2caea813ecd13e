"""A heterogeneous job runs again as a whole, whichever part is hit. The GPUs are stand-ins.

No job is run to its end, at which the srun of Slurm 22.05 now and then hangs.
"""

import shlex

import pytest
from harness.faults import ANY_LATER_RUN, PAUSE_IN_FIRST_RUN, REPEATABLE, Faults
from harness.slurm import Job
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_until_equal

pytestmark = pytest.mark.long


def deploy(workspace, check_interval="24h"):
    nodes = node_set("gpu", static=2, machineType="a2-highgpu-1g", healthChecks={"interval": check_interval})
    # Only the backfill scheduler starts such a job.
    return Faults(workspace.deploy(cluster_spec(nodes, config={"SchedulerParameters": "bf_interval=1"})))


def submit(lab, script=REPEATABLE):
    """Its script runs on gpu-1, and its second part on gpu-0."""
    script = "#!/bin/sh\n" + script.replace("srun", "srun --het-group=0,1").replace("$SLURM_JOB_ID", "1")
    parts = " : ".join(f"-w lab-gpu-{node} --gpus-per-node=1" for node in (1, 0))
    lab.cluster.output(f"echo {shlex.quote(script)} | sbatch {parts}")
    return Job(lab.cluster, "1")


def await_records(lab, states, count):
    runs = f"sacct -nXD -o State | grep -cE '{states}'"
    wait_until_equal("the records of its parts' runs", lambda: lab.cluster.output(runs, status=None), str(count))


def test_when_all_its_nodes_are_lost(workspace):
    lab = deploy(workspace)
    job = submit(lab)
    lab.await_run(job, 0, 2)

    # The first part's node goes down last, when that part is ending already.
    lab.cause("crash", "gpu-[0-1]")

    lab.await_run(job, ANY_LATER_RUN, 2)
    await_records(lab, "RUNNING|REQUEUED|NODE_FAIL", 4)


def test_when_it_fails_before_the_loss_is_known(workspace):
    lab = deploy(workspace)
    # Its srun would wait for the lost part, so the script gives up, as a launcher of its own may.
    job = submit(lab, f"{PAUSE_IN_FIRST_RUN} && {REPEATABLE}")

    lab.end_pause_after_loss(job, "gpu-1", lost=["gpu-0"])

    lab.await_run(job, ANY_LATER_RUN, 2)


@pytest.mark.parametrize("kind", ["gpu-ecc", "preempt"])
def test_when_the_node_of_its_second_part_has_to_be_left(workspace, kind):
    lab = deploy(workspace, check_interval="1s")
    job = submit(lab)
    lab.await_run(job, 0, 2)

    lab.cause(kind, "gpu-0")

    lab.await_run(job, ANY_LATER_RUN, 2)
    await_records(lab, "REQUEUED", 2)


def test_when_the_node_of_its_second_part_turns_it_away(workspace):
    lab = deploy(workspace)
    lab.cause("gpu-ecc", "gpu-0")

    job = submit(lab)

    lab.await_run(job, ANY_LATER_RUN, 2)
    assert "turned away job 2 before it started" in lab.messages("gpu-0")
    # Slurm may start the first part before the second has been checked.
    assert not lab.cluster.succeeds("test -e up-1-0-1")
    assert lab.cluster.succeeds("ls up-1-[1-9]-1")
