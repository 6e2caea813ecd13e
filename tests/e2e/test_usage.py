"""Help, bad input, and the check of this machine."""

import pytest
from harness.accounts import IS_ROOT, open_account
from harness.workspace import Workspace

VERBS = ["deploy", "expand", "list", "describe", "nodes", "events", "logs", "ssh", "ssh-config", "doctor", "delete"]
BAD_FILE = """\
name: lab
nodeSets:
  - id: cpu
    machinType: n2-standard-2
    staticNodeCount: two
"""


def test_help_lists_every_command(workspace):
    lines = workspace.hostler("--help").stdout.splitlines()
    first_words = {line.split()[0].rstrip(",") for line in lines if line.strip()}

    assert set(VERBS) <= first_words
    assert "internal" not in first_words


@pytest.mark.parametrize("verb", VERBS)
def test_each_command_has_help_that_starts_nothing(workspace, verb):
    assert f"hostler {verb}" in workspace.hostler(verb, "--help").stdout
    assert workspace.director() is None


@pytest.mark.parametrize("words", ["nonesuch", "deploy", "list --nonesuch", "list --format xml"])
def test_bad_command_line_exits_2(workspace, words):
    done = workspace.hostler(*words.split(), status=2)

    assert done.stderr and not done.stdout


def test_bad_file_exits_2_with_all_its_faults_and_makes_nothing(each_workspace):
    each_workspace.write("bad.yaml", BAD_FILE)

    done = each_workspace.hostler("deploy", "bad.yaml", "--auto-approve", status=2)

    assert 'bad.yaml:4: nodeSets[0].machinType: unknown key; did you mean "machineType"?' in done.stderr
    assert "bad.yaml:5: nodeSets[0].staticNodeCount" in done.stderr
    assert each_workspace.cluster_names() == []
    assert each_workspace.cluster_folders() == []


def test_missing_file_exits_2(workspace):
    assert "absent.yaml" in workspace.hostler("deploy", "absent.yaml", "--auto-approve", status=2).stderr


def test_unknown_cluster_exits_1(workspace):
    for verb in ["describe", "nodes", "events", "logs", "ssh", "ssh-config", "delete"]:
        assert "nonesuch" in workspace.hostler(verb, "nonesuch", status=1).stderr


def test_doctor_passes_this_machine(each_workspace):
    findings = each_workspace.query("doctor")["findings"]

    passed = {finding["check"] for finding in findings if finding.get("ok")}
    assert {"packages", "subordinate ids", "user namespaces"} <= passed


# Only root can be a user whom the set-up has not prepared.
if IS_ROOT:

    def test_user_without_subordinate_ids_is_told_the_remedy():
        with open_account("nobody") as nobody, Workspace(nobody) as workspace:
            assert "usermod --add-subuids" in workspace.hostler("doctor", status=1).stdout
