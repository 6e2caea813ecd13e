"""A job that loses its machines runs again with all that it asked for, however they go. The GPUs are stand-ins."""

import pytest
from harness.faults import ANY_LATER_RUN, PAUSE_IN_FIRST_RUN, REPEATABLE, Faults
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal

pytestmark = pytest.mark.long

GPU = "--gpus-per-node=1"


def gpu_cluster(nodes):
    return cluster_spec(node_set("gpu", static=nodes, machineType="a2-highgpu-1g"))


def finish_later_run(lab, job, nodes):
    lab.await_run(job, ANY_LATER_RUN, nodes)
    job.release()
    job.finish()


def interrupted_runs(workspace):
    return workspace.query("usage", "lab")["goodput"].get("interruptedRuns")


def test_a_gpu_job_that_loses_all_its_nodes_at_once_runs_again_with_its_gpus(workspace):
    lab = Faults(workspace.deploy(gpu_cluster(4)))
    job = lab.start_job(2, GPU)
    job.await_recorded("RUNNING")

    lab.cause("crash", job.queued("NodeList"))

    finish_later_run(lab, job, 2)
    job.await_recorded("COMPLETED")
    assert interrupted_runs(workspace) == 1
    # sreport counts no run without this time.
    assert "Unknown" not in lab.cluster.output(f"sacct -nXD -j {job.id} -o Eligible")


def test_so_does_one_whose_nodes_go_one_after_the_other_but_not_one_that_was_cancelled(workspace):
    lab = Faults(workspace.deploy(gpu_cluster(4)))
    job, cancelled = lab.start_job(2, GPU, "-w", "lab-gpu-[0-1]"), lab.start_job(2, GPU)

    with lab.processes("gpu-1", "slurmd")[0].stopped(), lab.processes("gpu-3", "slurmd")[0].stopped():
        cancelled.cancel()
        lab.cause("crash", "gpu-0")
        wait_until_equal("the nodes on which it is ending", lambda: job.queued("NodeList"), "lab-gpu-1")
        lab.cause("crash", "gpu-[1,3]")

    finish_later_run(lab, job, 2)
    assert cancelled.state() == "CANCELLED"


def test_so_does_one_that_fails_before_the_loss_is_known_but_not_one_that_fails_by_itself(workspace):
    lab = Faults(workspace.deploy(gpu_cluster(4)))
    job = lab.cluster.slurm.submit(f"{PAUSE_IN_FIRST_RUN}; {REPEATABLE}", GPU, "-w", "lab-gpu-[0-1]")
    faulty = lab.cluster.slurm.submit("exit 3", "-w", "lab-gpu-3")
    faulty.await_state("FAILED")

    lab.end_pause_after_loss(job, "gpu-0", lost=["gpu-1", "gpu-3"])

    finish_later_run(lab, job, 2)
    job.await_recorded("COMPLETED")
    assert (faulty.state(), faulty.queued("RestartCnt")) == ("FAILED", "0")
    assert interrupted_runs(workspace) == 1


def test_so_does_the_last_task_of_an_array_and_the_others_run_on(workspace):
    lab = Faults(workspace.deploy(gpu_cluster(4)))
    lab.cluster.slurm.submit(REPEATABLE, "--array=1-2", "-N2", GPU)
    wait_until_equal("the tasks' processes", lambda: lab.cluster.output("ls up-* 2>/dev/null | wc -l"), "4")

    # Its id is the array's, which Slurm's commands take for all tasks.
    lab.cause("crash", lab.cluster.output("squeue -h -j 1_2 -o %N"))

    wait_until_equal("its new processes", lambda: lab.cluster.output("ls up-1-[1-9]-* 2>/dev/null | wc -l"), "2")
    assert lab.cluster.output("squeue -h -j 1_1 -O State,RestartCnt").split() == ["RUNNING", "0"]


def test_so_does_one_whose_nodes_an_update_takes_without_draining(workspace):
    lab = Faults(workspace.deploy(gpu_cluster(4)))
    first, job = lab.start_job(2, GPU, "-w", "lab-gpu-[0-1]"), lab.start_job(2, GPU)
    first.cancel()

    workspace.deploy(gpu_cluster(2), "--no-drain")

    wait_for("its rest", lambda: job.queued("Reason") == "BeginTime")
    lab.cluster.ssh(f"sudo scontrol update job={job.id} starttime=now")
    finish_later_run(lab, job, 2)


def test_a_job_that_its_user_has_held_stays_held_and_its_run_counts(workspace):
    lab = Faults(workspace.deploy(gpu_cluster(4)))
    held, free = lab.start_job(2, GPU), lab.start_job(2, GPU)
    lab.cluster.ssh(f"scontrol hold {held.id}")

    lab.cause("crash", "gpu-[0-3]")

    finish_later_run(lab, free, 2)
    assert (held.state(), held.queued("PriorityLong")) == ("PENDING", "0")
    lab.cluster.ssh(f"sudo scontrol update job={held.id} starttime=now; sudo scontrol release {held.id}")
    finish_later_run(lab, held, 2)
    held.await_recorded("COMPLETED")
    assert interrupted_runs(workspace) == 2


def test_the_order_to_kill_a_lost_run_does_not_end_the_next_on_the_new_machine(workspace):
    # slurmctld repeats the order every second, so the nodes must come back at many points of that second.
    lab = Faults(workspace.deploy(cluster_spec(node_set(static=4, startupScript="#!/bin/bash\nsleep 2.$RANDOM"))))
    jobs = [lab.start_job(1, "-w", f"lab-cpu-{node}") for node in range(4)]

    for run in range(1, 4):
        lab.cause("crash", "cpu-[0-3]")
        for job in jobs:
            lab.await_run(job, run, 1)

    for job in jobs:
        job.release()
        job.finish()
