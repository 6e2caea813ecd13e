"""No crash leaves a job cancelled that the steward cancelled in order to requeue it."""

import pytest
from harness.crashes import CrashPoints
from harness.faults import ANY_LATER_RUN, Faults
from harness.lives import listen_to_local_steward
from harness.specs import cluster_spec, node_set

pytestmark = pytest.mark.long


@pytest.mark.parametrize("point", ["before scancel", "after scancel", "before requeue scontrol"])
def test_a_job_that_loses_all_its_nodes_runs_again_although_the_steward_dies(workspace, point):
    with CrashPoints(lambda stage, role, words: words == point) as points:
        workspace.folder("state").chmod(0o700)
        points.listen("director", workspace.state)
        listen_to_local_steward(points, workspace)
        lab = Faults(workspace.deploy(cluster_spec(node_set(static=4))))
        job = lab.start_job(2, "--exclusive")
        points.stage = "loss"

        lab.cause("crash", job.queued("NodeList"))

        lab.await_run(job, ANY_LATER_RUN, 2)
        job.release()
        job.finish()
        assert len(points.killed) == 1
