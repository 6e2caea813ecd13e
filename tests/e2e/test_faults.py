"""A fault under a job is found and mended without a person. The GPUs are stand-ins."""

import pytest
from harness.faults import ANY_LATER_RUN, Faults
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal
from harness.workspace import Workspace

pytestmark = pytest.mark.long

GPUS = "a2-highgpu-2g"
WAIVER = "healthchecks_prolog=off"


@pytest.fixture(scope="module")
def lab(caller):
    spec = cluster_spec(
        node_set("watched", static=2, machineType=GPUS, healthChecks={"interval": "1s"}),
        # Here only the check before a job can find a fault.
        node_set("gpu", static=2, machineType=GPUS, healthChecks={"interval": "24h"}),
        partitions=[{"id": name, "nodeSetIds": [name]} for name in ("watched", "gpu")],
        defaultPartition="gpu",
    )
    with Workspace(caller) as workspace:
        yield Faults(workspace.deploy(spec))


@pytest.fixture(autouse=True)
def clean_records(lab):
    yield
    lab.cluster.ssh("scancel --me")
    lab.await_full_size()
    lab.hostler("nodes resume", "watched-[0-1]", "gpu-[0-1]")
    lab.await_full_size()


@pytest.mark.parametrize(
    ("kind", "cause", "remedy"),
    [
        ("crash", "its machine was lost", "making its machine"),
        ("gpu-ecc", "GPU 0 (00000000:01:00.0) has 2 uncorrected ECC errors", "a repair reboots it"),
        ("gpu-lost", "nvidia-smi finds 1 of 2 GPUs", "a repair replaces it"),
        ("preempt", "its machine was preempted", "making its machine"),
    ],
)
def test_a_running_job_gets_over(lab, kind, cause, remedy):
    job = lab.start_job(2, "-p", "watched", "--gpus-per-node=2")
    host = lab.host_of("watched-1")
    earlier = len(lab.messages("watched-1"))

    lab.cause(kind, "watched-1")

    lab.await_run(job, ANY_LATER_RUN, 2)
    assert cause in lab.cluster.why(job.id)
    assert cause in lab.cluster.why("watched-1")
    events = "\n".join(lab.messages("watched-1")[earlier:])
    assert cause in events
    assert remedy in events
    fault = lab.history("watched-1")["faults"][0]
    assert (fault["host"], fault["jobs"]) == (host, [job.id])
    if kind.startswith("gpu"):
        assert "a repair restarts it" in events
        assert (lab.host_of("watched-1") == host) == (kind == "gpu-ecc")
    job.release()
    job.finish()
    assert lab.cluster.output(f"ls up-{job.id}-*-0 | wc -l") == "2"
    lab.cause("clear", "watched-1")


@pytest.mark.parametrize("node", ["gpu-0", "gpu-1"])
def test_a_fault_between_two_jobs_never_reaches_the_second(lab, node):
    lab.cluster.slurm.submit("true", "-p", "gpu", "-N2").finish()
    lab.cause("gpu-ecc", node)
    look = "srun sh -c '/opt/hostler/stand-in/nvidia-smi -q | grep -c \"Uncorrectable : [1-9]\"; true'"

    job = lab.cluster.slurm.submit(f"echo began; {look}", "-p", "gpu", "-N2", "--open-mode=append")

    assert job.finish() == ["began", "0", "0"]
    assert job.queued("RestartCnt") == "1"
    assert f"turned away job {job.id} before it started" in lab.messages(node)
    assert "uncorrected ECC errors" in lab.cluster.why(job.id)
    assert "check gpu-ecc failed" in "\n".join(lab.messages(node))


def test_a_fault_requeues_only_the_task_of_an_array_that_it_hits(lab):
    # The last task has the array's own id.
    task = (
        "echo $SLURM_ARRAY_TASK_ID >>runs-of-array; "
        "[ $SLURM_ARRAY_TASK_ID.${SLURM_RESTART_COUNT:-0} != 2.0 ] || sleep 600"
    )
    array = lab.cluster.slurm.submit(task, "-p", "watched", "-w", "lab-watched-1", "--array=1-2%1")
    wait_until_equal("both tasks to have begun", lambda: runs_of_array(lab), ["1", "2"])

    lab.cause("gpu-ecc", "watched-1")

    wait_for("the second task's second run", lambda: runs_of_array(lab), lambda runs: runs.count("2") == 2)
    wait_until_equal("the queue", lambda: lab.cluster.output("squeue -h"), "")
    assert runs_of_array(lab) == ["1", "2", "2"]
    assert ["ECC errors" in lab.cluster.why(f"{array.id}_{task}") for task in (1, 2)] == [False, True]


def runs_of_array(lab):
    return lab.cluster.output("cat runs-of-array 2>/dev/null; true").split()


def test_a_job_may_waive_the_check_and_srun_is_told_of_a_failure(lab):
    lab.cause("gpu-ecc", "gpu-0")
    on_it = ("-p", "gpu", "-w", "lab-gpu-0")
    for option in (f"--comment={WAIVER}", f"--export=ALL,SLURM_JOB_EXTRA={WAIVER}"):
        job = lab.cluster.slurm.submit("hostname", *on_it, option)
        assert (job.finish(), job.queued("RestartCnt")) == (["lab-gpu-0"], "0")

    refused = lab.cluster.ssh(f"srun {' '.join(on_it)} touch reached", status=None)

    assert refused.returncode != 0
    assert "check gpu-ecc failed" in refused.stderr
    assert not lab.cluster.succeeds("test -e reached")
    wait_for("the repair", lambda: lab.messages("gpu-0")[-1], lambda last: "well again" in last)


def test_a_check_whose_tool_is_missing_says_so(lab):
    assert "Check dcgm did not run: dcgmi is not installed." in lab.cluster.why("gpu-0")


def test_a_host_that_keeps_failing_stays_out(lab):
    host = lab.host_of("watched-1")
    earlier = sum("is well again" in message for message in lab.messages("watched-1"))
    for count in (1, 2, 3):
        assert lab.host_of("watched-1") == host
        lab.cause("gpu-ecc", "watched-1")
        lab.await_event("watched-1", "is well again", earlier + count)

    assert lab.host_of("watched-1") != host
    (standing,) = [entry for entry in lab.history()["hosts"] if entry["name"] == host]
    assert (standing["faults"], standing["keptOut"]) == (3, True)
    assert "kept out" in lab.hostler("nodes history").stdout
