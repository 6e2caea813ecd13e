"""Neither silence nor the death of the controller's daemons costs a job."""

import time

import pytest
from harness.faults import ANY_LATER_RUN, Faults
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long

OUTAGE_SECONDS = 60
SLURMS_REST_SECONDS = 120


@pytest.fixture(scope="module")
def lab(caller):
    with Workspace(caller) as workspace:
        yield Faults(workspace.deploy(cluster_spec(node_set(static=2, machineType="a2-highgpu-1g"))))


def test_a_minute_without_the_steward_or_an_agent_requeues_nothing(lab, caller):
    with Workspace(caller) as workspace:
        other = Faults(workspace.deploy(cluster_spec(node_set(static=2))))
        jobs = {lab: lab.start_job(2), other: other.start_job(2)}
        machines = {one: one.cluster.first_processes() for one in jobs}
        with other.processes("controller", "steward")[0].stopped(), lab.processes("cpu-1", "agent")[0].stopped():
            end = time.monotonic() + OUTAGE_SECONDS
            assert lab.cluster.output("srun -w lab-cpu-1 hostname") == "lab-cpu-1"
            # The length of the outage is what is tested.
            time.sleep(max(0, end - time.monotonic()))

        for one, job in jobs.items():
            one.cluster.await_healthy()
            job.release()
            job.finish()
            assert job.queued("RestartCnt") == "0"
            assert one.cluster.first_processes() == machines[one]
            assert one.history() == {}


def test_killing_the_controllers_daemons_under_load_loses_no_job_and_no_record(lab):
    count = 60
    task = "echo $SLURM_ARRAY_TASK_ID >>ran; until [ $SLURM_ARRAY_TASK_ID -le $(cat gate) ]; do sleep 0.2; done"
    lab.cluster.ssh("echo 0 >gate; touch ran")
    array = lab.cluster.slurm.submit(task, f"--array=1-{count}", "-o", "/dev/null")
    lab.cluster.slurm.await_saved()

    for step, name in enumerate(["slurmdbd", "mariadbd", "slurmctld", "steward"], 1):
        lab.cluster.ssh(f"echo {step * 12} >gate")
        before = lab.processes("controller", name)
        before[0].kill()
        wait_for(f"a new {name}", lambda: set(lab.processes("controller", name)) - set(before))
        lab.cluster.await_healthy()
        lab.cluster.slurm.await_recorded()
    lab.cluster.ssh(f"echo {count} >gate")

    wanted = {f"{array.id}_{task}|COMPLETED" for task in range(1, count + 1)}

    def differences():
        return wanted ^ set(lab.cluster.output(f"sacct -nXP -j {array.id} -o JobID,State", status=None).split())

    try:
        wait_until_equal("the records that differ", differences, set())
    finally:
        print(lab.cluster.output("squeue; sinfo -R", status=None), *lab.messages(), sep="\n")
    assert set(lab.cluster.output("cat ran").split()) == {str(task) for task in range(1, count + 1)}


def test_a_requeued_job_is_spared_its_rest_although_slurm_first_refuses_that(workspace):
    lab = Faults(workspace.deploy(cluster_spec(node_set(static=2))))
    job = lab.start_job(1)
    job.await_recorded("RUNNING")
    # The node stays away, so that slurmctld has asked for the job's new record before the steward ends the rest.
    lab.cause("stockout", "cpu")

    with lab.processes("controller", "slurmdbd")[0].stopped():
        lab.cause("crash", job.queued("NodeList"))
        wait_for("the refusal", lambda: "DB index is being set" in lab.cluster.log("controller", "steward"))

    lab.await_run(job, ANY_LATER_RUN, 1)
    times = lab.cluster.output(f"SLURM_TIME_FORMAT=%s squeue -h -j {job.id} -O SubmitTime,EligibleTime")
    requeued, eligible = map(int, times.split())
    assert eligible - requeued < SLURMS_REST_SECONDS
