"""`deploy` and `delete` do nothing unless they are approved."""

from harness.specs import cluster_spec, node_set
from harness.terminal import Terminal
from harness.waiting import wait_for


def assert_nothing_made(workspace):
    assert workspace.cluster_names() == []
    assert workspace.cluster_folders() == []


def test_dry_run_shows_the_plan_and_makes_nothing(workspace):
    file = workspace.cluster_file("two-partitions.json")

    done = workspace.hostler("deploy", file, "--dry-run")

    for expected in ["cluster000", "local", "base", "train", "home"]:
        assert expected in done.stdout + done.stderr
    assert_nothing_made(workspace)


def test_deploy_without_approval_or_a_terminal_makes_nothing(workspace):
    done = workspace.hostler("deploy", workspace.cluster_file("hello.yaml"), input="yes\n", status=1)

    assert "--auto-approve" in done.stderr
    assert_nothing_made(workspace)


def test_deploy_asks_on_a_terminal(workspace):
    file = workspace.cluster_file(cluster_spec())
    with Terminal(workspace, "deploy", file) as terminal:
        terminal.type("no\n")
        assert terminal.exit_status() == 1
    assert_nothing_made(workspace)

    with Terminal(workspace, "deploy", file) as terminal:
        terminal.type("yes\n")
        assert terminal.exit_status() == 0
    assert workspace.cluster("lab").output("srun hostname") == "lab-cpu-0"


def test_timeout_ends_the_waiting_but_not_the_deploy(workspace):
    waiting = node_set(startupScript="until [ -e /home/go ]; do sleep 0.1; done")

    cluster = workspace.deploy(cluster_spec(waiting), "--timeout", "1s", status=1)

    wait_for("the login node", lambda: cluster.describe()["state"] == "READY")
    cluster.ssh("sudo touch /home/go")
    cluster.await_healthy()
    assert cluster.output("srun hostname") == "lab-cpu-0"


def test_delete_needs_the_clusters_name_typed(workspace):
    cluster = workspace.deploy(cluster_spec())
    workspace.hostler("delete", "lab", input="lab\n", status=1)
    with Terminal(workspace, "delete", "lab") as terminal:
        terminal.await_text("/home")
        terminal.type("yes\n")
        assert terminal.exit_status() == 1
    assert cluster.output("srun hostname") == "lab-cpu-0"

    with cluster.being_deleted(), Terminal(workspace, "delete", "lab") as terminal:
        terminal.type("lab\n")
        assert terminal.exit_status() == 0


def test_quiet_approves_and_destroy_deletes_under_a_running_job(workspace):
    workspace.hostler("deploy", workspace.cluster_file(cluster_spec()), "--quiet")
    cluster = workspace.cluster("lab")
    cluster.slurm.start_waiting_job()

    with cluster.being_deleted():
        workspace.hostler("destroy", "lab", "--quiet")

    assert_nothing_made(workspace)


def test_async_delete_finishes_by_itself(workspace):
    cluster = workspace.deploy(cluster_spec())

    with cluster.being_deleted():
        workspace.hostler("delete", "lab", "--auto-approve", "--async")
        wait_for("the cluster to go", lambda: not workspace.cluster_names())

    assert_nothing_made(workspace)
