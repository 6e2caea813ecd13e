"""The commands that look at a cluster and change nothing."""

import pytest
import yaml
from harness.paths import TESTED_IMAGE
from harness.terminal import Terminal
from harness.workspace import Workspace

SIGNER = "sackd" if TESTED_IMAGE else "munged"
CONTROLLER_UNITS = ["agent", "steward", "mariadb", "slurmdbd", "slurmctld", "sshd", SIGNER]


@pytest.fixture(scope="module")
def cluster(caller):
    with Workspace(caller) as workspace:
        yield workspace.deploy("hello.yaml")


def test_list_shows_the_cluster(cluster):
    (listed,) = cluster.workspace.query("list")["clusters"]

    assert (listed["name"], listed["state"], listed["provider"]) == ("hello", "READY", "local")
    assert listed["nodes"] == {"active": 2, "staticNodes": 2, "dynamicNodes": 8, "cpus": 4}


def test_describe_gives_the_spec_as_it_was_read(cluster):
    described = cluster.describe()

    assert described["spec"] == cluster.workspace.query("expand", "hello.yaml")
    assert described["login"] == cluster.workspace.account.login
    assert described["slurmRelease"] in cluster.output("sinfo --version")


def test_nodes_shows_every_machine(cluster):
    present = dict.fromkeys(["controller", "login-001", "cpu-0", "cpu-1"], "ACTIVE")
    absent = {f"cpu-{index}": "UNPROVISIONED" for index in range(2, 10)}

    assert cluster.node_states() == present | absent


@pytest.mark.parametrize("words", [["list"], ["describe", "hello"], ["nodes", "hello"], ["events", "hello"]], ids=str)
def test_output_is_text_by_default_and_yaml_on_request(cluster, words):
    workspace = cluster.workspace

    text = workspace.hostler(*words).stdout
    as_yaml = yaml.safe_load(workspace.hostler(*words, "--format", "yaml").stdout)

    assert "hello" in text and not text.startswith("{")
    assert as_yaml.keys() == workspace.query(*words).keys()


def test_events_tell_of_each_machine_and_can_be_limited_to_the_newest(cluster):
    events = cluster.events()

    assert {"hello-login-001", "hello-cpu-0", "hello-cpu-1"} <= {event["subject"] for event in events}
    assert cluster.events("--limit", "2") == events[-2:]


def test_events_can_be_followed_until_interrupted(workspace):
    cluster = workspace.deploy("hello.yaml")
    with Terminal(workspace, "events", "hello", "--follow") as terminal:
        terminal.await_text("hello-cpu-0")
        assert "hello-cpu-2" not in terminal.shown()

        cluster.slurm.submit("true", "--nodelist=hello-cpu-2")

        terminal.await_text("hello-cpu-2")
        terminal.type("\x03")
        terminal.exit_status()


def test_logs_cover_the_controllers_daemons(cluster):
    logs = cluster.workspace.query("logs", "hello", "--node", "controller")["logs"]

    assert set(CONTROLLER_UNITS) <= {log["unit"] for log in logs}
    assert "slurmctld version" in cluster.log("controller", "slurmctld", "--lines", "1000")


def test_logs_take_a_node_a_unit_and_a_length(cluster):
    assert "slurmd version" in cluster.log("hello-cpu-1", "slurmd", "--lines", "1000")
    assert len(cluster.log("cpu-1", "slurmd", "--lines", "2").splitlines()) == 2


def test_logs_name_the_units_when_one_is_unknown(cluster):
    done = cluster.workspace.hostler("logs", "hello", "--node", "cpu-0", "--unit", "nonesuch", status=None)

    assert done.returncode != 0
    assert "slurmd" in done.stderr


def test_doctor_finds_nothing_wrong_with_a_healthy_cluster(cluster):
    findings = cluster.workspace.query("doctor", "hello")["findings"]

    assert findings
    assert [finding for finding in findings if not finding.get("ok")] == []


def test_deploying_the_same_file_again_changes_nothing(cluster):
    machines, generation = cluster.first_processes(), cluster.describe()["generation"]

    again = cluster.workspace.deploy("hello.yaml")

    assert again.uid == cluster.uid
    assert cluster.first_processes() == machines
    assert cluster.describe()["generation"] == generation
