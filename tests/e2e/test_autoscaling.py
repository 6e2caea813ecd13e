"""Dynamic nodes come for a job and go after their idle time."""

import pytest
from harness.specs import cluster_spec, node_set
from harness.waiting import wait_for, wait_until_equal

pytestmark = pytest.mark.long

ALWAYS_THERE = {"controller", "login-001", "cpu-0", "cpu-1"}


def await_machines(cluster, wanted):
    wait_until_equal("the machines", lambda: set(cluster.first_processes()), wanted)


def test_job_makes_nodes_that_go_again_with_the_director_killed(each_workspace):
    cluster = each_workspace.deploy("hello.yaml")
    assert set(cluster.first_processes()) == ALWAYS_THERE
    # Any hostler command would start a director, so the job is submitted when the test ends this sleep.
    script = "sleep infinity; sbatch -N5 -o five.out --wrap 'srun hostname'"
    cluster.ssh("cat >submit && setsid --fork sh submit </dev/null >submit.out 2>&1", input=script)
    (sleep,) = wait_for("the sleep", lambda: [p for p in cluster.processes() if p.argv == ("sleep", "infinity")])

    each_workspace.director().kill()
    sleep.kill()

    await_machines(cluster, ALWAYS_THERE | {"cpu-2", "cpu-3", "cpu-4"})
    await_machines(cluster, ALWAYS_THERE)
    assert each_workspace.director() is None
    assert cluster.output("sort five.out").split() == cluster.machines("cpu", 5)
    cluster.slurm.await_node_state("cpu-4", "idle~")
    assert cluster.node_states()["cpu-4"] == "UNPROVISIONED"


def test_each_node_set_has_its_own_suspend_time(workspace):
    brief = node_set("brief", static=0, dynamic=1, suspendTime="2s")
    lasting = node_set("lasting", static=0, dynamic=1, suspendTime="1h")
    cluster = workspace.deploy(cluster_spec(brief, lasting))

    assert sorted(cluster.output("srun -N2 hostname").split()) == ["lab-brief-0", "lab-lasting-0"]

    cluster.slurm.await_node_state("brief-0", "idle~")
    assert cluster.slurm.node_states()["lasting-0"] == "idle"
    assert set(cluster.first_processes()) == {"controller", "login-001", "lasting-0"}


def test_node_that_went_comes_back_as_a_new_machine(workspace):
    cluster = workspace.deploy(cluster_spec(node_set(static=0, dynamic=1, suspendTime="2s")))
    cluster.ssh("srun touch /tmp/from-first-life")
    cluster.slurm.await_node_state("cpu-0", "idle~")

    lines = cluster.slurm.submit("hostname; ls /tmp").finish()

    assert lines[0] == "lab-cpu-0"
    assert "from-first-life" not in lines
