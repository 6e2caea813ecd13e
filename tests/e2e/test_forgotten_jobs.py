"""slurmctld forgets the last seconds before a crash, and launches before a restart. No job or node is lost by it."""

import pytest
from harness.faults import Faults
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal

pytestmark = pytest.mark.long


class Checkpoint:
    """slurmctld's queue as it is now, which makes the seconds that a crash loses as long as a test needs."""

    def __init__(self, lab):
        self._lab = lab
        self._file = lab.cluster.slurm.setting("StateSaveLocation") + "/job_state"
        lab.cluster.slurm.await_saved()
        lab.cluster.ssh(f"sudo cp -p {self._file} /tmp/queue", "controller")

    def crash_back(self):
        slurmctld = self._lab.processes("controller", "slurmctld")[0]
        with slurmctld.stopped():
            self._lab.cluster.ssh(f"sudo cp -p /tmp/queue {self._file}", "controller")
            slurmctld.kill()


def test_a_job_whose_end_slurmctld_forgot_in_its_crash_does_not_hold_a_dynamic_node(workspace):
    lab = Faults(workspace.deploy(cluster_spec(node_set(static=0, dynamic=1))))
    job = lab.cluster.slurm.start_waiting_job()
    checkpoint = Checkpoint(lab)
    job.release()
    job.finish()

    checkpoint.crash_back()

    job.await_state("RUNNING")
    job.finish()


def test_an_inactive_limit_ends_an_allocation_whose_end_was_forgotten_and_spares_a_live_one(workspace):
    lab = Faults(workspace.deploy(cluster_spec(node_set(static=2), config={"InactiveLimit": 15})))
    for name in ("ended", "live"):
        wait = f"touch began-{name}; until [ -e release-{name} ]; do sleep 0.2; done"
        lab.cluster.ssh(f"setsid --fork salloc --exclusive -J {name} sh -c '{wait}' </dev/null >/dev/null 2>&1")
        wait_for(f"the allocation {name}", lambda name=name: lab.cluster.succeeds(f"test -e began-{name}"))

    def running():
        return lab.cluster.output("squeue -h -t running -S j -o %j", status=None).split()

    checkpoint = Checkpoint(lab)
    lab.cluster.ssh("touch release-ended")
    wait_until_equal("the jobs", running, ["live"])

    checkpoint.crash_back()

    wait_until_equal("the jobs after the crash", running, ["ended", "live"])
    wait_until_equal("the jobs after the limit", running, ["live"])


def test_jobs_whose_start_slurmctld_forgot_in_its_crash_run_again_and_cost_no_node(workspace):
    lab = Faults(workspace.deploy(cluster_spec(node_set(static=2, machineType="a2-highgpu-1g"))))
    count = 12
    lab.cluster.ssh("touch ran; sudo scontrol update partition=main state=down")
    lab.cluster.slurm.submit("echo >>ran; until [ -e gate ]; do sleep 0.2; done", f"--array=1-{count}", "-J", "task")
    checkpoint = Checkpoint(lab)
    lab.cluster.ssh("sudo scontrol update partition=main state=up")
    wait_until_equal("the tasks that run", lambda: lab.cluster.output("wc -l <ran"), str(count))

    checkpoint.crash_back()
    lab.cluster.ssh("touch gate")

    def states():
        return lab.cluster.output("squeue -hr -t all -n task -o %T", status=None).split()

    wait_until_equal("the tasks' states", states, ["COMPLETED"] * count)
    lab.await_full_size()


def test_a_prolog_that_really_fails_gets_one_more_try_after_a_crash_and_no_more(workspace):
    lab = Faults(workspace.deploy(cluster_spec(node_set(static=3), prologBashScripts=["exit 1"])))
    slurm = lab.cluster.slurm
    lab.cluster.ssh("sudo scontrol update node=lab-cpu-0 state=drain reason='Prolog error'")
    Checkpoint(lab).crash_back()
    lab.await_event("controller", "slurmctld was killed")
    lab.cluster.await_healthy()

    job = slurm.submit("true", "-w", "lab-cpu-1")

    wait_until_equal("the job's restarts", lambda: job.queued("RestartCnt"), "2")
    slurm.await_node_state("cpu-1", "drain")
    # That this one comes back shows that the steward has looked at the others too.
    lab.cluster.ssh("sudo scontrol update node=lab-cpu-2 state=drain reason='Duplicate jobid'")
    lab.await_event("cpu-2", "back in service")
    assert slurm.node_reasons() == {"cpu-0": "Prolog error", "cpu-1": "Prolog error", "cpu-2": "none"}
    assert sum("back in service" in message for message in lab.messages("cpu-1")) == 1


def test_a_job_that_its_node_lacks_after_an_update_restarted_slurmctld_runs_again(workspace):
    lab = Faults(workspace.deploy(cluster_spec()))
    job = lab.cluster.slurm.submit("[ -e begun ] || { touch begun; sleep 600; }")
    wait_for("the job to begin", lambda: lab.cluster.succeeds("test -e begun"))
    # As if its launch had been dropped, which takes a restart within milliseconds.
    for process in lab.processes("cpu-0", "slurmstepd") + lab.processes("cpu-0", "sleep"):
        process.kill()

    workspace.deploy(cluster_spec(node_set(static=2)))

    job.finish()
    assert job.queued("RestartCnt") == "1"
