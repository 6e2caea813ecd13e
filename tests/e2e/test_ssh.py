"""`hostler ssh` and `hostler ssh-config`."""

import pytest
from harness.specs import cluster_spec, node_set
from harness.terminal import Terminal
from harness.workspace import Workspace

# Longer than a socket's path may be, and in need of quoting.
AWKWARD_STATE_FOLDER = "state of hostler " + "x" * 120


@pytest.fixture(scope="module")
def cluster(caller):
    with Workspace(caller) as workspace:
        yield workspace.deploy(cluster_spec(node_set(dynamic=1)))


@pytest.mark.parametrize("status", [0, 1, 42])
def test_exit_status_is_the_commands(cluster, status):
    assert cluster.ssh(f"exit {status}", status=None).returncode == status


def test_streams_carry_only_the_commands_data(cluster):
    done = cluster.ssh("tr a-z A-Z; echo problem >&2", input="quiet\n")

    assert (done.stdout, done.stderr) == ("QUIET\n", "problem\n")


@pytest.mark.parametrize(
    ("node", "hostname"),
    [(None, "lab-login-001"), ("cpu-0", "lab-cpu-0"), ("lab-cpu-0", "lab-cpu-0"), ("controller", "lab-controller")],
)
def test_node_is_named_in_full_or_short(cluster, node, hostname):
    assert cluster.output("hostname", node) == hostname


@pytest.mark.parametrize("node", ["cpu-1", "cpu-99"])
def test_node_without_a_machine_is_refused_by_name(cluster, node):
    done = cluster.ssh("true", node, status=None)

    assert done.returncode != 0
    assert node in done.stderr


def test_user_without_an_account_is_refused(cluster):
    done = cluster.workspace.hostler("ssh", "lab", "--user", "stranger", "--", "true", status=255)

    assert "Permission denied" in done.stderr


def test_without_a_command_it_gives_a_shell_on_a_terminal(cluster):
    with Terminal(cluster.workspace, "ssh", "lab") as terminal:
        terminal.await_text("$ ")
        terminal.type("tty; exit 5\n")

        terminal.await_text("/dev/pts/")
        assert terminal.exit_status() == 5


def test_state_folder_may_be_long_and_have_a_space(each_user):
    with Workspace(each_user, state_folder=AWKWARD_STATE_FOLDER) as workspace:
        cluster = workspace.deploy(cluster_spec())
        config = workspace.write("ssh_config", workspace.hostler("ssh-config").stdout)

        assert cluster.output("srun hostname") == "lab-cpu-0"
        assert workspace.run("ssh", "-F", config, "lab-cpu-0", "hostname").stdout == "lab-cpu-0\n"
